<script lang="ts">
  import { ChevronDown } from "@lucide/svelte";
  import { count } from "$lib/format";

  let { shown, total, onmore }: { shown: number; total: number; onmore: () => void } = $props();
</script>

{#if shown < total}
  <button class="row muted small" onclick={onmore}><ChevronDown />{count(total - shown)} more</button>
{/if}

<style>
  button {
    width: 100%;
    height: 34px;
    padding: 0 16px;
    border-top: 1px solid var(--border);
    outline-offset: -2px;
  }
  button:hover {
    color: var(--text);
  }
</style>
