<script lang="ts">
  import Chip from "$lib/components/Chip.svelte";
  import { BADGE } from "$lib/looks";

  const FLAGS = ["outage", "control", "partial", "uncommitted", "archived", "pinned"] as const;

  let { run }: { run: Partial<Record<(typeof FLAGS)[number], boolean>> } = $props();
</script>

{#each FLAGS.filter((flag) => run[flag]) as flag (flag)}<Chip look={BADGE[flag]} />{/each}
