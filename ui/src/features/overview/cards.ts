import { persisted } from "$lib/persisted.svelte";

export const CARDS = {
  figures: "Summary",
  success: "Success trend",
  health: "Test health",
  attention: "Needs attention",
  clusters: "Failure clusters",
  daily: "Daily trend",
  roi: "Return on AI tooling",
  defects: "Errors by defect type",
  product: "Product defects found",
  test: "Test defects found",
};

export type CardKey = keyof typeof CARDS;

const hidden = persisted<CardKey[]>("hidden cards", []);

export function isShown(card: CardKey): boolean {
  return !hidden.value.includes(card);
}

export function toggle(card: CardKey) {
  hidden.value = isShown(card) ? [...hidden.value, card] : hidden.value.filter((other) => other !== card);
}
