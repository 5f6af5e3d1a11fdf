<!-- Asks before a step is taken. It stays open when the step fails, and says why. -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import { messageOf } from "$lib/api/transport";
  import Modal from "./Modal.svelte";

  interface Props {
    title: string;
    action: string;
    destructive?: boolean;
    onconfirm: () => Promise<unknown>;
    onclose: () => void;
    children: Snippet;
  }

  let { title, action, destructive = false, onconfirm, onclose, children }: Props = $props();
  let isBusy = $state(false);
  let error = $state("");

  async function submit(event: SubmitEvent) {
    event.preventDefault();
    isBusy = true;
    await onconfirm().then(onclose, (cause) => (error = messageOf(cause)));
    isBusy = false;
  }
</script>

<Modal label={title} {onclose}>
  <form class="stack" onsubmit={submit}>
    <h2 class="break">{title}</h2>
    {@render children()}
    {#if error}<p class="toned break" data-tone="red" role="alert">{error}</p>{/if}
    <footer class="row">
      <button type="button" class="button push" onclick={onclose}>Cancel</button>
      <button class={["button", destructive ? "danger" : "primary"]} disabled={isBusy}>{action}</button>
    </footer>
  </form>
</Modal>

<style>
  form {
    padding: 20px;
  }
  h2 {
    font-size: 15px;
  }
  footer {
    margin-top: 6px;
  }
  form :global(label.stack) {
    gap: 4px;
    font-weight: 500;
  }
  form :global(.field) {
    font-weight: 400;
  }
</style>
