<script lang="ts">
  import type { LucideIcon } from "@lucide/svelte";
  import type { Snippet } from "svelte";
  import type { Tone } from "$lib/tone";

  interface Props {
    icon: LucideIcon;
    tone?: Tone;
    title: string;
    text?: string;
    children?: Snippet;
  }

  let { icon: Icon, tone = "grey", title, text, children }: Props = $props();
</script>

<div class="empty">
  <span data-tone={tone}><Icon /></span>
  <h2>{title}</h2>
  {#if text}<p class="muted break">{text}</p>{/if}
  {#if children}<div class="row">{@render children()}</div>{/if}
</div>

<style>
  .empty {
    display: flex;
    flex: 1;
    flex-direction: column;
    align-items: center;
    justify-content: center;
    gap: 4px;
    padding: 28px 24px 36px;
    text-align: center;
  }
  span {
    display: grid;
    place-items: center;
    width: 40px;
    height: 40px;
    margin-bottom: 8px;
    border-radius: 10px;
    background: var(--tone-wash);
    color: var(--tone);
  }
  span :global(.lucide) {
    width: 20px;
    height: 20px;
  }
  h2 {
    font-size: 14px;
  }
  p {
    max-width: 400px;
  }
  .row {
    margin-top: 10px;
  }
</style>
