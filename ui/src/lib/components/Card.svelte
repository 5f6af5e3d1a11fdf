<script lang="ts">
  import type { Snippet } from "svelte";

  interface Props {
    title: string;
    note?: string;
    /** For a list, whose rows run from edge to edge. */
    flush?: boolean;
    actions?: Snippet;
    children: Snippet;
  }

  let { title, note, flush = false, actions, children }: Props = $props();
</script>

<section aria-label={title}>
  <header class="row">
    <h2>{title}</h2>
    <span class="muted small truncate grow">{note}</span>
    {@render actions?.()}
  </header>
  <div class={["stack", { flush }]}>{@render children()}</div>
</section>

<style>
  section {
    display: flex;
    flex-direction: column;
    min-width: 0;
    border: 1px solid var(--border);
    border-radius: var(--radius-large);
  }
  header {
    height: 44px;
    padding: 0 10px 0 16px;
  }
  h2 {
    white-space: nowrap;
  }
  div {
    flex: 1;
    padding: 0 16px 14px;
  }
  .flush {
    gap: 0;
    padding: 0;
  }
</style>
