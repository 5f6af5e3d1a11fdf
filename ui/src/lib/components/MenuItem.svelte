<script lang="ts">
  import { Check, type LucideIcon } from "@lucide/svelte";
  import { DropdownMenu } from "bits-ui";

  interface Props {
    label: string;
    hint?: string;
    icon?: LucideIcon;
    /** Given for an item that is a choice, and left out for one that is an action. */
    checked?: boolean;
    staysOpen?: boolean;
    onselect: () => void;
  }

  let { label, hint, icon: Icon, checked, staysOpen = false, onselect }: Props = $props();
  const Item = $derived(checked === undefined ? DropdownMenu.Item : DropdownMenu.CheckboxItem);
</script>

<Item class="menu-item" closeOnSelect={!staysOpen} onSelect={onselect} {...checked === undefined ? {} : { checked }}>
  {#if Icon}<Icon />{/if}
  <span class="grow">
    <span class="truncate">{label}</span>
    {#if hint}<span class="muted small break">{hint}</span>{/if}
  </span>
  {#if checked}<Check />{/if}
</Item>

<style>
  span span {
    display: block;
  }
</style>
