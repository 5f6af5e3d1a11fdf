import { count } from "$lib/format";

/** Neither a missing price nor a tiny sum reads as nothing. */
export function dollars(cost: number | null, isLowerBound: boolean): string {
  if (cost === null) return "Unpriced";
  const digits = cost > 0 && cost < 0.01 ? { maximumSignificantDigits: 2 } : {};
  return atLeast(cost.toLocaleString("en-US", { style: "currency", currency: "USD", ...digits }), isLowerBound);
}

export function tokens(amount: number, isLowerBound: boolean): string {
  return atLeast(count(amount), isLowerBound);
}

function atLeast(text: string, isLowerBound: boolean): string {
  return isLowerBound ? `≥ ${text}` : text;
}
