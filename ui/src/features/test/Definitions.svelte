<!-- What the test did in runs that retention has deleted. -->
<script lang="ts">
  import { query } from "$lib/api/query.svelte";
  import Card from "$lib/components/Card.svelte";
  import Disclosure from "$lib/components/Disclosure.svelte";
  import { day, plural } from "$lib/format";
  import { inProject } from "$lib/scope.svelte";

  let { test }: { test: string } = $props();
  const definitions = query("listDefinitions", () => ({ ...inProject(), test }));
</script>

{#if definitions.data?.total}
  <Card title="Archived definitions" note="Its steps in runs that have been deleted" flush>
    <ul class="list">
      {#each definitions.data.items as { steps, firstSeen, lastSeen, complete }, index (index)}
        {const days = $derived([...new Set([day(firstSeen), day(lastSeen)])].join(" to "))}
        <li>
          <Disclosure label="{days}: {plural(steps.length, 'step')}{complete ? '' : ', up to a failure'}">
            <ol>
              {#each steps as { title, depth }, place (place)}
                <li class="break" style:padding-left="{Math.min(depth, 12) * 16}px">{title}</li>
              {/each}
            </ol>
          </Disclosure>
        </li>
      {/each}
    </ul>
  </Card>
{/if}
