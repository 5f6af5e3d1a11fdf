<script lang="ts">
  import type { Summary } from "$lib/api/generated";
  import Card from "$lib/components/Card.svelte";
  import Chip from "$lib/components/Chip.svelte";
  import Chart from "$lib/domain/Chart.svelte";
  import Explain from "$lib/domain/Explain.svelte";
  import { DIRECTION } from "$lib/looks";
  import { CARDS } from "./cards";

  let { summary }: { summary: Summary } = $props();
</script>

<Card title={CARDS.daily} note="Pass rate of each day with runs">
  {#snippet actions()}
    {#if summary.direction}
      <Chip look={DIRECTION[summary.direction]} />
      <Explain label="Direction" formula={summary.formulas.direction} />
    {/if}
  {/snippet}
  <Chart label={CARDS.daily} chart={{ kind: "dailyTrend" }} height={150} />
</Card>
