<!-- Parts of a whole as one bar. The same numbers always stand beside it as text. -->
<script lang="ts">
  import type { Tone } from "$lib/tone";

  let { parts }: { parts: { amount: number; tone?: Tone }[] } = $props();
</script>

<span class="meter" aria-hidden="true">
  {#each parts as { amount, tone }, index (index)}
    {#if amount > 0}<span data-tone={tone} style:flex-grow={amount}></span>{/if}
  {/each}
</span>

<style>
  .meter {
    display: flex;
    gap: 2px;
    width: 100%;
    height: 6px;
    overflow: hidden;
    border-radius: 3px;
  }
  .meter span {
    min-width: 3px;
    background: var(--pressed);
  }
  .meter span[data-tone] {
    background: var(--tone-fill);
  }
</style>
