<script lang="ts">
  import { ChevronsUpDown, Plus } from "@lucide/svelte";
  import type { Project } from "$lib/api/generated";
  import { transport } from "$lib/api/transport";
  import Menu from "$lib/components/Menu.svelte";
  import MenuItem from "$lib/components/MenuItem.svelte";
  import { currentProject } from "$lib/project";
  import { addProjectLink, projectLink, router } from "$lib/router.svelte";

  let { projects }: { projects: Project[] } = $props();
  const project = currentProject();
</script>

<Menu class="button quiet switcher">
  {#snippet trigger()}
    <span class="initial" aria-hidden="true">{[...project().name][0]}</span>
    <span class="hidden-label">Project:</span>
    <strong class="truncate grow">{project().name}</strong>
    <ChevronsUpDown />
  {/snippet}
  {#each projects as { id, name, root, sample } (id)}
    <MenuItem
      label={name}
      hint={sample ? "Generated data" : root}
      checked={id === project().id}
      onselect={() => router.go(projectLink(id))}
    />
  {/each}
  {#if transport.desktop}
    <div class="menu-separator"></div>
    <MenuItem label="Add a project…" icon={Plus} onselect={() => router.go(addProjectLink())} />
  {/if}
</Menu>

<style>
  :global(.button.switcher) {
    gap: 8px;
    height: 36px;
    padding: 0 6px;
  }
  strong {
    color: var(--text);
    font-size: 13.5px;
  }
  .initial {
    display: grid;
    flex: none;
    place-items: center;
    width: 22px;
    height: 22px;
    border-radius: 6px;
    background: var(--accent-fill);
    color: #fff;
    font-weight: 600;
    text-transform: uppercase;
  }
</style>
