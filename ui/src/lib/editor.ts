import { persisted } from "./persisted.svelte";

/** The values are those of `Editor` in the desktop shell. */
export const EDITORS = [
  { value: "automatic", label: "The first one found" },
  { value: "vsCode", label: "Visual Studio Code" },
  { value: "cursor", label: "Cursor" },
  { value: "zed", label: "Zed" },
  { value: "jetBrains", label: "A JetBrains IDE" },
  { value: "sublime", label: "Sublime Text" },
];

export const editor = persisted("editor", "automatic");
