<!-- What a list shows when it is empty: a way out of the filters if there are any, and otherwise its own words. -->
<script lang="ts">
  import { SearchX } from "@lucide/svelte";
  import type { ComponentProps } from "svelte";
  import { router } from "$lib/router.svelte";
  import { isNarrowed, narrow } from "$lib/scope.svelte";
  import Empty from "./Empty.svelte";

  /** `filters` are the names of the view's parameters that narrow the list. */
  let { filters, ...unfiltered }: { filters: string[] } & ComponentProps<typeof Empty> = $props();

  function clear() {
    narrow({});
    router.set(Object.fromEntries(filters.map((name) => [name, undefined])));
  }
</script>

{#if isNarrowed() || filters.some((name) => router.route.parameters[name])}
  <Empty icon={SearchX} title="Nothing matches these filters">
    <button class="button" onclick={clear}>Clear filters</button>
  </Empty>
{:else}
  <Empty {...unfiltered} />
{/if}
