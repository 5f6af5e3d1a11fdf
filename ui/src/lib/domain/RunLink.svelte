<script lang="ts">
  import type { RunRef } from "$lib/api/generated";
  import { moment } from "$lib/format";
  import { link } from "$lib/router.svelte";

  let { run, test }: { run: RunRef; test?: string } = $props();
</script>

<a class="link number" href={link("runs", run.id, { test })} data-tip={run.subject}>{moment(run.startedAt)}</a>
