<!-- Sets the `text` parameter of the address. -->
<script lang="ts">
  import { Search } from "@lucide/svelte";
  import { router } from "$lib/router.svelte";

  let { label }: { label: string } = $props();

  const value = $derived(router.route.parameters.text);
  const onchange = (text: string) => router.set({ text });
</script>

<label class="field row">
  <Search color="var(--muted)" />
  <input
    class="grow"
    data-search
    aria-label={label}
    placeholder={label}
    spellcheck="false"
    value={value ?? ""}
    oninput={(event) => onchange(event.currentTarget.value)}
    onkeydown={(event) => event.key === "Escape" && onchange("")}
  />
  {#if !value}<kbd aria-hidden="true">/</kbd>{/if}
</label>

<style>
  label {
    flex: 0 1 240px;
    gap: 6px;
    min-width: 140px;
    padding-right: 5px;
  }
  input {
    padding: 0;
    border: 0;
    outline: none;
    background: none;
  }
</style>
