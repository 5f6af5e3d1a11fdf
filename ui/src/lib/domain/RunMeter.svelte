<script lang="ts">
  import type { RunRow } from "$lib/api/generated";
  import Meter from "$lib/components/Meter.svelte";

  let { counts }: { counts: RunRow } = $props();
</script>

<Meter
  parts={[
    { amount: counts.passed - counts.passedOnRetry, tone: "green" },
    { amount: counts.passedOnRetry, tone: "yellow" },
    { amount: counts.failed, tone: "red" },
    { amount: counts.skipped + counts.cancelled },
  ]}
/>
