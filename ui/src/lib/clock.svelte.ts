let now = $state(Date.now());
setInterval(() => (now = Date.now()), 30_000);

/** The time, for text such as "5m ago" that has to age while it is on screen. */
export function currentTime(): number {
  return Math.max(now, Date.now());
}
