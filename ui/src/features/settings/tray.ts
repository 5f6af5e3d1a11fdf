import { change, query } from "$lib/api/query.svelte";

const KEY = "desktop.tray";

/** Whether closing the window leaves the app watching. Unknown until the settings have loaded. */
export function traySetting() {
  const settings = query("listSettings", () => ({}));
  return {
    get isOn(): boolean | undefined {
      return settings.data?.items.some(({ key, value }) => key === KEY && value === "on");
    },
    set: (on: boolean) => change("setSetting", { key: KEY, value: on ? "on" : "off" }),
  };
}
