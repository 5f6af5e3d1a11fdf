<script lang="ts">
  import { ArrowLeft } from "@lucide/svelte";
  import type { Project } from "$lib/api/generated";
  import { projectLink, router } from "$lib/router.svelte";
  import Found from "./Found.svelte";
  import Welcome from "./Welcome.svelte";

  let { projects }: { projects: Project[] } = $props();

  const folder = $derived(router.route.parameters.folder);

  function leave() {
    if (router.canGoBack) history.back();
    else if (projects[0]) router.go(projectLink(projects[0].id));
  }
</script>

<main>
  {#if projects.length}<button class="button quiet" onclick={leave}><ArrowLeft />Back</button>{/if}
  <div>
    {#if folder}{#key folder}<Found {folder} />{/key}{:else}<Welcome />{/if}
  </div>
</main>

<style>
  main {
    position: relative;
    display: flex;
    flex: 1;
    margin: 8px;
    overflow-y: auto;
    border: 1px solid var(--border);
    border-radius: var(--radius-large);
    background: var(--surface);
  }
  button {
    position: absolute;
    top: 10px;
    left: 10px;
  }
  div {
    width: 620px;
    margin: auto;
    padding: 32px 0;
  }
</style>
