/** An address in the app, written `#/project/view/item?parameters`. */
export interface Route {
  project: string;
  view: string;
  item: string;
  parameters: Parameters;
}

export type Parameters = Record<string, string | undefined>;

export function parseRoute(hash: string): Route {
  const [path = "", query = ""] = hash.replace(/^#?\/?/, "").split("?", 2);
  const [project = "", view = "", item = ""] = path.split("/");
  return { project, view, item, parameters: Object.fromEntries(new URLSearchParams(query)) };
}

/** Empty parameters are left out, so that a cleared filter gives the plain address again. */
export function formatRoute({ project, view, item, parameters }: Route): string {
  const given = Object.entries(parameters).filter((entry): entry is [string, string] => Boolean(entry[1]));
  const query = new URLSearchParams(given).toString();
  return `#/${[project, view, item].filter(Boolean).join("/")}${query && `?${query}`}`;
}
