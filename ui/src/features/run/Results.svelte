<script lang="ts">
  import { CircleSlash } from "@lucide/svelte";
  import type { ResultRow, ResultSort } from "$lib/api/generated";
  import { paged, sorting } from "$lib/api/paged.svelte";
  import Mark from "$lib/components/Mark.svelte";
  import NoMatch from "$lib/components/NoMatch.svelte";
  import type { Column } from "$lib/components/table/column";
  import Table from "$lib/components/table/Table.svelte";
  import ErrorLink from "$lib/domain/ErrorLink.svelte";
  import TestName from "$lib/domain/TestName.svelte";
  import { count, duration } from "$lib/format";
  import { resultLook, STATUS } from "$lib/looks";
  import { choice, link, router } from "$lib/router.svelte";
  import { inProject } from "$lib/scope.svelte";

  let { run }: { run: string } = $props();

  const sorted = sorting<ResultSort>({ sort: "status", descending: true });
  const rows = paged("listResults", () => ({
    ...inProject(),
    ...sorted.order,
    run,
    text: router.route.parameters.text,
    status: choice("outcome", STATUS),
    passedOnRetry: router.route.parameters.outcome === "retried" || undefined,
  }));

  const href = (result: ResultRow) => link("runs", run, { test: result.id });
  const columns: Column<ResultRow, ResultSort>[] = [
    { label: "Test", sort: "name", cell: name },
    { label: "Result", width: 126, sort: "status", cell: status },
    { label: "Error", from: 800, cell: error },
    { label: "Attempts", width: 64, numeric: true, sort: "attempts", text: (result) => count(result.attempts) },
    { label: "Duration", width: 70, numeric: true, sort: "duration", text: (result) => duration(result.durationMs) },
  ];
</script>

{#snippet name(result: ResultRow)}<TestName test={result} href={href(result)} />{/snippet}
{#snippet status(result: ResultRow)}<Mark look={resultLook(result)} /><span class="muted truncate">
    {resultLook(result).label}
  </span>{/snippet}
{#snippet error(result: ResultRow)}<ErrorLink error={result.error} />{/snippet}

<Table label="Results" {rows} {columns} {href} rowHeight={48} {...sorted}>
  {#snippet empty()}<NoMatch filters={["text", "outcome"]} icon={CircleSlash} title="No test ran" />{/snippet}
</Table>
