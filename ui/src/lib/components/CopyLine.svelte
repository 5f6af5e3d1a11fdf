<!-- A line to paste into a terminal or a file. -->
<script lang="ts">
  import Copy from "./Copy.svelte";

  let { line, label = "Copy the line" }: { line: string; label?: string } = $props();
</script>

<div class="row">
  <pre class="grow break">{line}</pre>
  <Copy {label} text={line} />
</div>

<style>
  div {
    padding: 6px 6px 6px 12px;
    border: 1px solid var(--border);
    border-radius: 8px;
    background: var(--sunken);
  }
  pre {
    white-space: pre-wrap;
  }
</style>
