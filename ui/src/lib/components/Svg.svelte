<script lang="ts">
  /** Only for charts, which Suitewatch draws itself and which hold no text from a report. */
  let { svg }: { svg: string } = $props();

  function draw(holder: HTMLElement) {
    holder.replaceChildren(new DOMParser().parseFromString(svg, "image/svg+xml").documentElement);
  }
</script>

<div aria-hidden="true" {@attach draw}></div>

<style>
  div :global(svg) {
    display: block;
  }
</style>
