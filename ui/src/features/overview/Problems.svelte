<!-- Reports that could not be read, until they are fixed or dismissed. -->
<script lang="ts">
  import type { ProjectStatus } from "$lib/api/generated";
  import { change } from "$lib/api/query.svelte";
  import Notice from "$lib/components/Notice.svelte";
  import ShowMore from "$lib/components/ShowMore.svelte";
  import { ATTENTION } from "$lib/looks";
  import { attempt } from "$lib/toasts.svelte";

  let { status }: { status: ProjectStatus } = $props();
  let shown = $state(2);

  const dismiss = (path: string) => attempt(change("dismissProblem", { project: status.id, path }));
</script>

{#each status.problems.slice(0, shown) as { path, reason } (path)}
  <Notice look={ATTENTION.unreadableReport}>
    <code>{path.startsWith(status.root) ? path.slice(status.root.length + 1) : path}</code>: {reason}
    {#snippet actions()}<button class="button" onclick={() => dismiss(path)}>Dismiss</button>{/snippet}
  </Notice>
{/each}
<ShowMore {shown} total={status.problems.length} onmore={() => (shown += 20)} />
