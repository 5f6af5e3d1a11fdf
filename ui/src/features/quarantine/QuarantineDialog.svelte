<script lang="ts">
  import type { TestRef } from "$lib/api/generated";
  import Dialog from "$lib/components/Dialog.svelte";
  import Segments from "$lib/components/Segments.svelte";
  import { quarantine } from "./actions";

  let { test, onclose }: { test: TestRef; onclose: () => void } = $props();

  const DAY_MS = 24 * 60 * 60 * 1000;
  const EXPIRIES = [0, 7, 14, 30, 90].map((value) => ({ value, label: value ? `${value} days` : "Never" }));

  let reason = $state("");
  let days = $state(0);
  let onlyThisVariant = $state(false);
  let knownErrors = $state(false);

  function onconfirm() {
    const expires = days ? new Date(Date.now() + days * DAY_MS).toISOString() : undefined;
    return quarantine(test, { reason, expires, knownErrors, variant: (onlyThisVariant && test.variant) || undefined });
  }
</script>

<Dialog title="Quarantine this test" action="Quarantine" {onconfirm} {onclose}>
  <p class="muted">It still runs and is still recorded, but no longer decides whether a run passes.</p>
  <label class="stack">
    Reason<input class="field" placeholder="Why, or a link to the ticket" bind:value={reason} />
  </label>
  <div class="row">
    <span class="grow">Expires</span>
    <Segments label="Expires" options={EXPIRIES} value={days} onchange={(value) => (days = value)} />
  </div>
  <label class="row">
    <input type="checkbox" bind:checked={knownErrors} />Only for the errors seen so far, so that a new one blocks
  </label>
  {#if test.variant}
    <label class="row break"><input type="checkbox" bind:checked={onlyThisVariant} />Only in {test.variant}</label>
  {/if}
</Dialog>
