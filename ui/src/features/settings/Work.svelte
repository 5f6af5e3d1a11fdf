<!-- A button for work that may take a moment. -->
<script lang="ts">
  import { attempt } from "$lib/toasts.svelte";

  let { label, work }: { label: string; work: () => Promise<unknown> } = $props();
  let isBusy = $state(false);

  async function onclick() {
    isBusy = true;
    await attempt(work());
    isBusy = false;
  }
</script>

<button class="button" disabled={isBusy} {onclick}>{isBusy ? "Working…" : label}</button>
