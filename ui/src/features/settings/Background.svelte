<script lang="ts">
  import type { Desktop } from "$lib/api/transport";
  import Card from "$lib/components/Card.svelte";
  import Segments from "$lib/components/Segments.svelte";
  import { attempt, toast } from "$lib/toasts.svelte";
  import Line from "./Line.svelte";
  import { traySetting } from "./tray";

  let { desktop }: { desktop: Desktop } = $props();

  const SWITCH = [
    { value: true, label: "On" },
    { value: false, label: "Off" },
  ];

  const tray = traySetting();
  let startsAtLogin = $state<boolean>();

  $effect(() => {
    // The sidebar's offer sets both at once.
    void tray.isOn;
    void attempt(desktop.startsAtLogin().then((on) => (startsAtLogin = on)));
  });

  const setLogin = (on = false) => attempt(desktop.setStartsAtLogin(on).then(() => (startsAtLogin = on)));
  const saveLog = () => attempt(desktop.saveLog().then((path) => path && toast(`Saved to ${path}`)));
</script>

<Card title="This machine" note="Runs made while Suitewatch is closed overwrite each other" flush>
  <Line
    label="Keep watching"
    text="Closing the window leaves Suitewatch in the tray. Starting it again brings the window back."
  >
    <Segments
      label="Keep watching"
      options={SWITCH}
      value={tray.isOn}
      onchange={(on = false) => attempt(tray.set(on))}
    />
  </Line>
  <Line label="Start at login" text="Without opening the window, if it keeps watching from the tray.">
    <Segments label="Start at login" options={SWITCH} value={startsAtLogin} onchange={setLogin} />
  </Line>
  <Line label="Log" text="To attach to a bug report. Its error messages can name your files and tests.">
    <button class="button" onclick={saveLog}>Save the log…</button>
  </Line>
</Card>
