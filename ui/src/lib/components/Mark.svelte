<script lang="ts">
  import type { Look } from "$lib/tone";

  let { look, large = false }: { look: Look; large?: boolean } = $props();
</script>

<span class={["toned", { large }]} data-tone={look.tone} role="img" aria-label={look.label} data-tip={look.label}>
  <look.icon />
</span>

<style>
  span {
    display: grid;
    flex: none;
    place-items: center;
  }
  .large {
    width: 40px;
    height: 40px;
    border-radius: 10px;
    background: var(--tone-wash);
  }
  .large :global(.lucide) {
    width: 21px;
    height: 21px;
  }
</style>
