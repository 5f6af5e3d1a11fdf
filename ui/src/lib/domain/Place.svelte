<!-- A `file:line` that opens in the user's editor. -->
<script lang="ts">
  import type { Location } from "$lib/api/generated";
  import { transport } from "$lib/api/transport";
  import { editor } from "$lib/editor";
  import { currentProject } from "$lib/project";
  import { attempt } from "$lib/toasts.svelte";

  let { location, text }: { location: Location; text?: string } = $props();

  const project = currentProject();
  const shown = $derived(text ?? (location.line ? `${location.file}:${location.line}` : location.file));
  const { desktop } = transport;
</script>

{#if desktop && !project().sample}
  <button
    class="link break"
    data-tip="Open in your editor"
    onclick={() => attempt(desktop.openInEditor(editor.value, project().root, location.file, location.line))}
  >
    {shown}
  </button>
{:else}<span class="break">{shown}</span>{/if}

<style>
  button {
    -webkit-user-select: text;
    user-select: text;
  }
</style>
