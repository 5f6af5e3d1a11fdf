<script lang="ts">
  import { query } from "$lib/api/query.svelte";
  import Card from "$lib/components/Card.svelte";
  import Loaded from "$lib/components/Loaded.svelte";
  import ErrorLink from "$lib/domain/ErrorLink.svelte";
  import { count } from "$lib/format";
  import { link } from "$lib/router.svelte";
  import { inScope, windowOfDays } from "$lib/scope.svelte";
  import { CARDS } from "./cards";

  let { defect }: { defect: "product" | "test" } = $props();

  const days = $derived(windowOfDays.value);
  const errors = query("listErrors", () => ({ ...inScope(), defect, seenWithinDays: days, limit: 3 }));
</script>

<Card title={CARDS[defect]}>
  <Loaded query={errors}>
    {#snippet children({ items, total })}
      <a href={link("errors", "", { defect, seen: String(days) })}>
        <span class="headline">{count(total)}</span> <span class="muted small">seen in {days} days</span>
      </a>
      <ul>
        {#each items as error (error.id)}
          <li class="row muted">
            <ErrorLink {error} /><span class="push small number">{count(error.recentCount)}×</span>
          </li>
        {/each}
      </ul>
    {/snippet}
  </Loaded>
</Card>

<style>
  li {
    height: 24px;
  }
</style>
