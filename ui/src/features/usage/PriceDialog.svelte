<script lang="ts">
  import type { Price } from "$lib/api/generated";
  import { change } from "$lib/api/query.svelte";
  import Dialog from "$lib/components/Dialog.svelte";
  import { inProject } from "$lib/scope.svelte";

  let { model, price, onclose }: { model: string; price: Price | null; onclose: () => void } = $props();

  let input = $derived(String(price?.input ?? ""));
  let output = $derived(String(price?.output ?? ""));

  async function onconfirm() {
    const read = (text: string) => (text.trim() ? Number(text) : NaN);
    const typed = input || output ? { input: read(input), output: read(output) } : null;
    if (typed && !(typed.input >= 0 && typed.output >= 0)) throw new Error("Enter both prices, such as 0.25 and 3.");
    await change("setPrice", { ...inProject(), model, price: typed });
  }
</script>

<Dialog title="The price of {model}" action="Save" {onconfirm} {onclose}>
  <p class="muted">In US dollars for a million tokens. Leave both empty to remove it.</p>
  <div class="row">
    <label class="stack grow">Input<input class="field" name="input" inputmode="decimal" bind:value={input} /></label>
    <label class="stack grow">
      Output<input class="field" name="output" inputmode="decimal" bind:value={output} />
    </label>
  </div>
</Dialog>
