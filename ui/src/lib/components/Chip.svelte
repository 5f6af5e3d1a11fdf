<script lang="ts">
  import type { Look } from "$lib/tone";

  let { look, hint = look.hint }: { look: Look; hint?: string | null } = $props();
</script>

<span class="chip" data-tone={look.tone} data-tip={hint}><look.icon />{look.label}</span>
