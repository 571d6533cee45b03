import { execFile } from "node:child_process";
import fs from "node:fs";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { startPortico } from "@/lib/testing/portico";

const page = fs.readFileSync("docs/mcp.md", "utf8");
const block = (language: string) => page.split(`\`\`\`${language}\n`)[1]!.split("```")[0]!;

test("the manual's script, settings and curl work as written", async () => {
  const portico = await startPortico();
  await portico.ok("POST", "/portal/scripts", { name: "prices", source: block("python") });
  await portico.ok("PUT", "/admin/settings/mcp", block("json"));
  const env = {
    PATH: process.env.PATH,
    PORTICO_URL: portico.url,
    PORTICO_API_KEY: portico.adminKey,
  };
  const { stdout } = await promisify(execFile)("sh", ["-c", block("sh")], { env });
  expect(JSON.parse(stdout).result.structuredContent).toEqual({ sku: "A1", total: 42 });
});
