<script lang="ts">
  import type { TestRow } from "$lib/api/generated";
  import Chip from "$lib/components/Chip.svelte";
  import { verdictLook } from "$lib/looks";

  let { test }: { test: TestRow } = $props();

  const look = $derived(verdictLook(test));
</script>

{#if test.verdict === "stable" || test.verdict === "unknown"}
  <!-- Most tests are fine, and a column of chips would hide the few that are not. -->
  <span class="muted" data-tip={test.evidence}>{look.label}</span>
{:else}
  <Chip {look} hint={test.evidence} />
{/if}
