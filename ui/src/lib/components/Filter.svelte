<!-- Sets one parameter of the address to a choice, or clears it. -->
<script lang="ts">
  import { ChevronDown } from "@lucide/svelte";
  import { router } from "$lib/router.svelte";
  import type { Option } from "$lib/tone";
  import Menu from "./Menu.svelte";
  import MenuItem from "./MenuItem.svelte";

  interface Props {
    label: string;
    options: Option<string>[];
    parameter: string;
  }

  let { label, options, parameter }: Props = $props();

  const value = $derived(router.route.parameters[parameter]);
  const onchange = (choice: string | undefined) => router.set({ [parameter]: choice });
  const chosen = $derived(options.find((option) => option.value === value)?.label ?? value);
</script>

<Menu class={["button", chosen ? "chosen" : "quiet"]} aria-label={chosen ? `${label}: ${chosen}` : label}>
  {#snippet trigger()}<span class="truncate">{chosen ?? label}</span><ChevronDown />{/snippet}
  <MenuItem label="Any" checked={!value} onselect={() => onchange(undefined)} />
  {#each options as option (option.value)}
    <MenuItem label={option.label} checked={option.value === value} onselect={() => onchange(option.value)} />
  {/each}
</Menu>

<style>
  span {
    max-width: 140px;
  }
</style>
