<!-- Open for as long as it is rendered. The browser's dialog traps the focus and closes on Escape. -->
<script lang="ts">
  import type { Snippet } from "svelte";

  interface Props {
    label: string;
    width?: string;
    /** Keeps its top still while its height changes. */
    nearTop?: boolean;
    onclose: () => void;
    children: Snippet;
  }

  let { label, width = "460px", nearTop = false, onclose, children }: Props = $props();

  function open(dialog: HTMLDialogElement) {
    const opener = document.activeElement;
    dialog.showModal();
    dialog.querySelector("input")?.focus();
    return () => {
      if (opener instanceof HTMLElement) opener.focus();
    };
  }
</script>

<dialog
  class={["floating", { nearTop }]}
  style:width
  aria-label={label}
  {onclose}
  onpointerdown={(event) => event.target === event.currentTarget && onclose()}
  {@attach open}
>
  {@render children()}
</dialog>

<style>
  dialog {
    max-width: calc(100vw - 48px);
    max-height: calc(100vh - 48px);
    margin: auto;
    padding: 0;
    border-radius: 12px;
  }
  .nearTop {
    margin-top: 13vh;
  }
  dialog::backdrop {
    background: var(--scrim);
  }
</style>
