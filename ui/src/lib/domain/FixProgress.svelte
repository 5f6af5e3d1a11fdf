<script lang="ts">
  import type { Fix } from "$lib/api/generated";
  import Meter from "$lib/components/Meter.svelte";
  import { count } from "$lib/format";
  import Explain from "./Explain.svelte";

  let { fix }: { fix: Fix } = $props();
</script>

<div class="stack">
  <p class="row small">
    <span><strong>{count(fix.passes)}</strong> of {count(fix.passesNeeded)} straight passes</span>
    <Explain label="Passes that show a fix" formula={fix.formula} />
  </p>
  <Meter parts={[{ amount: fix.passes, tone: "green" }, { amount: fix.passesNeeded - fix.passes }]} />
</div>

<style>
  div {
    gap: 5px;
  }
</style>
