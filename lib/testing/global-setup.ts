import { execFileSync } from "node:child_process";
import type { TestProject } from "vitest/node";
import { ensureEmbeddedTemplate } from "./embedded-template";
import { startPostgres } from "./postgres-server";

export default async function setup(project: TestProject) {
  if (project.name === "embedded") return void (await ensureEmbeddedTemplate());
  if (project.name !== "postgres") {
    // Child processes run from their bundles.
    execFileSync(process.execPath, ["scripts/build.js", "server"], { stdio: "inherit" });
    return;
  }
  const given = process.env.PORTICO_TEST_POSTGRES_URL;
  const server = given ? undefined : await startPostgres();
  project.provide("postgresUrl", given ?? server!.url);
  return server?.stop;
}

declare module "vitest" {
  interface ProvidedContext {
    postgresUrl: string | undefined;
  }
}
