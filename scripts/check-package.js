// Installs Portico outside the checkout and uses it: from `npm pack`, or with --git from a git URL.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { ADMIN_ENV } from "@/lib/testing/deployment";
import { PorticoProcess, runPortico } from "@/lib/testing/portico-process";

const root = path.resolve(import.meta.dirname, "..");
const home = fs.mkdtempSync(path.join(os.tmpdir(), "portico-installed-"));
const bin = path.join(home, "node_modules/.bin/portico");

function npm(cwd, ...args) {
  const flags = ["--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"];
  return execFileSync("npm", [...args, ...flags], { cwd, encoding: "utf8" }).trim();
}

function pack() {
  const name = npm(root, "pack", "--pack-destination", home).split("\n").at(-1);
  console.log(`${name}: ${(fs.statSync(path.join(home, name)).size / 2 ** 20).toFixed(1)} MiB`);
  return `./${name}`;
}

async function checkMainJob(portico) {
  const source = `def handle(req):
    found = platform.query("SELECT :id::int + 1 AS next", params = req["params"])
    return {"json": found["rows"][0]}
`;
  const { id } = await portico.ok("POST", "/portal/scripts", { name: "next", source });
  const binding = { endpoint: "next", path: "/{id}", auth_mode: "signed_in" };
  await portico.ok("PUT", `/portal/scripts/${id}/endpoint`, binding);
  const headers = { "x-api-key": portico.adminKey };
  const answer = await portico.fetch("/endpoints/next/41", { headers });
  assert.deepEqual(await answer.json(), { next: 42 });
}

async function checkPages(portico) {
  const page = await portico.fetch("/sign-in");
  assert.equal(page.status, 200);
  const [script] = /\/_next\/static\/[^"]+\.js/.exec(await page.text());
  for (const asset of [script, "/botcheck/solver.js"]) {
    assert.equal((await portico.fetch(asset)).status, 200, asset);
  }
}

async function checkBackup(env) {
  const { code, stderr } = await runPortico(["backup", path.join(home, "backup.gz")], env, "", bin);
  assert.equal(code, 0, stderr);
}

async function checkToolFolder() {
  fs.mkdirSync(path.join(home, "tools"));
  fs.writeFileSync(
    path.join(home, "tools/double.py"),
    'import scriptling.runtime.mcp as mcp\n\n@mcp.tool("Doubles")\ndef double(n=0):\n    return n * 2\n',
  );
  const params = { name: "double", arguments: { n: 21 } };
  const call = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params });
  const args = ["mcp", "--mcp-tools", path.join(home, "tools")];
  const { stdout, stderr } = await runPortico(args, {}, `${call}\n`, bin);
  assert.equal(JSON.parse(stdout).result.content[0].text, "42", stderr);
}

const env = { ...ADMIN_ENV, PORTICO_DATA_DIR: path.join(home, "data") };
const portico = new PorticoProcess(env, [], bin);
try {
  const source = process.argv.includes("--git") ? `git+file://${root}` : pack();
  fs.writeFileSync(path.join(home, "package.json"), '{ "private": true }');
  npm(home, "install", "--prefer-offline", source);
  await portico.start();
  await checkMainJob(portico);
  await checkPages(portico);
  await checkBackup(env);
  await checkToolFolder();
  console.log("The installed package serves an endpoint, the portal and a folder of tools.");
} finally {
  if (portico.child) await portico.stop();
  fs.rmSync(home, { recursive: true, force: true });
}
