<!-- What code ran, and which files told of it. -->
<script lang="ts">
  import type { RunPage } from "$lib/api/generated";
  import Disclosure from "$lib/components/Disclosure.svelte";
  import Place from "$lib/domain/Place.svelte";
  import { plural } from "$lib/format";

  let { run }: { run: RunPage } = $props();
</script>

<footer class="stack">
  {#if run.changedFiles.length}
    <Disclosure label={plural(run.changedFiles.length, "uncommitted file")}>
      {#each run.changedFiles as file (file)}<p class="mono"><Place location={{ file, line: null }} /></p>{/each}
    </Disclosure>
  {/if}
  <Disclosure label="Read from {plural(run.sources.total, 'report')}">
    {#each run.sources.items as source, index (index)}<code class="break">{source}</code>{/each}
  </Disclosure>
  {#if !run.codeKnown}
    <p class="muted small">It is not known exactly what code ran, so only a retry in this run can prove a flake.</p>
  {/if}
</footer>

<style>
  footer {
    gap: 6px;
    margin-top: 8px;
  }
</style>
