import { svelte } from "@sveltejs/vite-plugin-svelte";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [svelte()],
  resolve: { alias: { $lib: "/src/lib" } },
  // The content security policy refuses `data:` addresses, so nothing may be inlined.
  build: { assetsInlineLimit: 0 },
});
