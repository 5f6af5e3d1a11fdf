<!-- One number, which can explain itself and leads to the rows behind it. Goes inside `Figures`. -->
<script lang="ts">
  import type { Formula } from "$lib/api/generated";
  import type { Tone } from "$lib/tone";
  import Explain from "./Explain.svelte";

  interface Props {
    label: string;
    value: string;
    note?: string;
    /** Colours the note. */
    tone?: Tone;
    formula?: Formula;
    href?: string;
  }

  let { label, value, note, tone = "grey", formula, href }: Props = $props();
</script>

<div class="figure">
  <div class="row muted small">
    <span class="truncate">{label}</span>{#if formula}<Explain {label} {formula} />{/if}
  </div>
  {#if href}
    <a class="value" {href} aria-label="{label}: {value}">{value}</a>
  {:else}
    <span class="value">{value}</span>
  {/if}
  {#if note}<p class="toned small truncate" data-tone={tone}>{note}</p>{/if}
</div>

<style>
  .figure {
    position: relative;
    flex: 1 1 0;
    min-width: max-content;
    padding: 12px 8px 12px 16px;
    box-shadow: -1px -1px var(--border);
  }
  .figure:has(a:hover) {
    background: var(--hover);
  }
  .row {
    gap: 4px;
  }
  .value {
    font-size: 20px;
    font-weight: 600;
    letter-spacing: -0.015em;
    text-decoration: none;
    white-space: nowrap;
  }
  a::after {
    content: "";
    position: absolute;
    inset: 0;
  }
</style>
