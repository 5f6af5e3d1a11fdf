<script lang="ts">
  import { currentTime } from "$lib/clock.svelte";
  import { ago, moment } from "$lib/format";

  let { time }: { time: string } = $props();
</script>

<time class="number" datetime={time} data-tip={moment(time)}>{ago(time, currentTime())}</time>
