<!-- The top of a page: one verdict in large type, and what backs it. -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import Mark from "$lib/components/Mark.svelte";
  import type { Look } from "$lib/tone";

  interface Props {
    look: Look;
    headline: string;
    href?: string;
    aside?: Snippet;
    children?: Snippet;
  }

  let { look, headline, href, aside, children }: Props = $props();
</script>

<div class="lead">
  <Mark {look} large />
  <div class="stack grow">
    <h2 class="headline clamp">
      {#if href}<a {href}>{headline}</a>{:else}{headline}{/if}
    </h2>
    {@render children?.()}
  </div>
  {@render aside?.()}
</div>

<style>
  .lead {
    display: flex;
    align-items: flex-start;
    gap: 14px;
    padding: 4px 0 8px;
  }
  .stack {
    gap: 3px;
    margin-top: -3px;
  }
</style>
