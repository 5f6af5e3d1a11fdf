<!-- One tooltip for the whole window, shown for any element with `data-tip`. Table rows stay cheap that way. -->
<script lang="ts">
  import { computePosition, flip, offset, shift } from "@floating-ui/dom";

  const DELAY_MS = 350;

  let anchor = $state<HTMLElement>();
  let timer: ReturnType<typeof setTimeout>;

  function hide() {
    clearTimeout(timer);
    anchor = undefined;
  }

  function show({ target, type }: Event) {
    if (!(target instanceof Element) || (type === "focusin" && !target.matches(":focus-visible"))) return;
    const next = target.closest<HTMLElement>("[data-tip]");
    if (next === anchor) return;
    const delay = anchor ? 0 : DELAY_MS;
    hide();
    if (next?.dataset.tip) timer = setTimeout(() => (anchor = next.isConnected ? next : undefined), delay);
  }

  function place(tooltip: HTMLElement) {
    if (!anchor) return;
    const middleware = [offset(6), flip(), shift({ padding: 8 })];
    void computePosition(anchor, tooltip, { placement: "top", strategy: "fixed", middleware }).then(({ x, y }) => {
      tooltip.style.translate = `${Math.round(x)}px ${Math.round(y)}px`;
    });
  }
</script>

<svelte:document onpointerover={show} onfocusin={show} onpointerdown={hide} onkeydown={hide} onscrollcapture={hide} />

{#if anchor}
  <div class="floating small break" role="tooltip" {@attach place}>{anchor.dataset.tip}</div>
{/if}

<style>
  div {
    position: fixed;
    top: 0;
    left: 0;
    z-index: 20;
    width: max-content;
    max-width: 380px;
    max-height: 50vh;
    padding: 5px 9px;
    overflow: hidden;
    white-space: pre-line;
    pointer-events: none;
  }
</style>
