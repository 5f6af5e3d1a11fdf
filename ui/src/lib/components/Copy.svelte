<script lang="ts">
  import { Copy } from "@lucide/svelte";
  import { attempt } from "$lib/toasts.svelte";

  let { label, text }: { label: string; text: string } = $props();
  const copy = () => attempt(navigator.clipboard.writeText(text), "Copied to the clipboard");
</script>

<button class="button quiet icon" aria-label={label} data-tip={label} onclick={copy}><Copy /></button>
