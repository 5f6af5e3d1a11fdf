<script lang="ts" generics="Row, Key">
  import { ArrowDown, ArrowUp } from "@lucide/svelte";
  import type { Column, Order } from "./column";

  interface Props {
    columns: Column<Row, Key>[];
    order?: Order<Key>;
    onsort?: (order: Order<Key>) => void;
  }

  let { columns, order, onsort }: Props = $props();
</script>

<div class="header" role="row" aria-rowindex={1}>
  {#each columns as { label, sort, hint, numeric = false }, index (index)}
    {const isSorted = $derived(sort !== undefined && sort === order?.sort)}
    {const descending = $derived(isSorted ? !order?.descending : numeric)}
    <div
      role="columnheader"
      class={{ numeric }}
      aria-sort={isSorted ? (order?.descending ? "descending" : "ascending") : undefined}
    >
      {#if sort === undefined}
        <span data-tip={hint}>{label}</span>
      {:else}
        <button class={{ isSorted }} data-tip={hint} onclick={() => onsort?.({ sort, descending })}>
          {label}
          {#if isSorted && order?.descending}<ArrowDown />{:else if isSorted}<ArrowUp />{/if}
        </button>
      {/if}
    </div>
  {/each}
</div>

<style>
  .header {
    position: sticky;
    top: 0;
    z-index: 1;
    display: grid;
    grid-template-columns: var(--columns);
    align-items: center;
    gap: 16px;
    height: 34px;
    padding: 0 var(--gutter);
    border-bottom: 1px solid var(--border);
    background: var(--surface);
    color: var(--muted);
    font-size: 12px;
    font-weight: 500;
    white-space: nowrap;
  }
  [role="columnheader"],
  button {
    display: flex;
    align-items: center;
    gap: 3px;
  }
  .numeric,
  .numeric button {
    flex-direction: row-reverse;
  }
  button:hover,
  .isSorted {
    color: var(--text);
  }
  button :global(.lucide) {
    width: 12px;
    height: 12px;
  }
</style>
