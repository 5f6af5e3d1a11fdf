<script lang="ts">
  import { Clock, GitBranch, GitCommitHorizontal, Monitor, Timer } from "@lucide/svelte";
  import type { RunRow } from "$lib/api/generated";
  import Ago from "$lib/components/Ago.svelte";
  import { duration, shortCommit } from "$lib/format";
  import { ORIGIN } from "$lib/looks";
  import RunBadges from "./RunBadges.svelte";

  let { run }: { run: RunRow } = $props();

  const where = $derived([run.job, run.env, run.origin !== "local" && ORIGIN[run.origin].label].filter(Boolean));
</script>

<div class="facts row wrap muted">
  <span class="row"><Clock /><Ago time={run.startedAt} /></span>
  {#if run.branch}<span class="row"><GitBranch /><span class="truncate">{run.branch}</span></span>{/if}
  {#if run.commit}
    <span class="row" data-tip={run.subject}><GitCommitHorizontal /><code>{shortCommit(run.commit)}</code></span>
  {/if}
  <span class="row"><Monitor /><span class="truncate">{where.join(" · ")}</span></span>
  <span class="row" data-tip="{duration(run.testTimeMs)} of test time"><Timer />{duration(run.durationMs)}</span>
  {#if run.attempt > 1}<span>Attempt {run.attempt}</span>{/if}
  <span class="row"><RunBadges {run} /></span>
</div>

<style>
  .facts.row {
    gap: 2px 14px;
  }
  span {
    gap: 5px;
    max-width: 320px;
  }
  .facts :global(.lucide) {
    width: 13px;
    height: 13px;
  }
</style>
