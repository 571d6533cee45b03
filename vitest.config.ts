import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

export default defineConfig({
  resolve: { alias: { "@": fileURLToPath(new URL(".", import.meta.url)) } },
  test: {
    testTimeout: 30_000,
    projects: [{ extends: true, test: { name: "unit", include: ["lib/**/*.test.ts"] } }],
  },
});
