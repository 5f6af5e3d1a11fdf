<script lang="ts">
  import { untrack } from "svelte";
  import type { SyncServer } from "$lib/api/generated";
  import { change } from "$lib/api/query.svelte";
  import Dialog from "$lib/components/Dialog.svelte";
  import { inProject } from "$lib/scope.svelte";
  import Preview from "./Preview.svelte";

  /** With a server, it replaces the token. */
  let { server, onclose }: { server?: SyncServer | null; onclose: () => void } = $props();

  const before = untrack(() => server);
  let url = $state(before?.url ?? "");
  let token = $state("");
  let sharing = $state({ allRuns: false, attachments: false, ...before?.sharing });

  const onconfirm = () =>
    change("connectSync", { ...inProject(), ...sharing, url, token: token || undefined, name: before?.name });
</script>

<Dialog title="Connect to a sync server" action="Connect and share" {onconfirm} {onclose}>
  <label class="stack">
    Server<input class="field" placeholder="https://suitewatch.example.com" required bind:value={url} />
  </label>
  <label class="stack">
    Token
    <input class="field" type="password" placeholder="Kept in the system keychain" bind:value={token} />
  </label>
  <Preview bind:sharing />
</Dialog>
