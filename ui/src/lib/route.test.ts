import { expect, test } from "vitest";
import { formatRoute, parseRoute } from "./route";

test("a filter survives the address whatever it holds", () => {
  const route = { project: "1a", view: "tests", item: "", parameters: { text: "a?b&c=#/ü %" } };
  expect(parseRoute(formatRoute(route))).toEqual(route);
});

test("a cleared filter leaves no trace", () => {
  const parameters = { text: "", verdict: undefined };
  expect(formatRoute({ project: "1a", view: "runs", item: "2b", parameters })).toBe("#/1a/runs/2b");
});
