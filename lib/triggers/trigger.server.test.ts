// A whole trigger in one file: `POST /doorbell/{name}` calls a script's `ring(name)`.
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { commands } from "@/lib/host/server/commands";
import { readFolder, writeFolder } from "@/lib/host/transfer/files/folder";
import { jsonResponse } from "@/lib/kernel/http/responses";
import { operation } from "@/lib/kernel/operations/operation";
import { SettingsSection } from "@/lib/kernel/settings/settings-section";
import { bareCaller } from "@/lib/testing/mcp-client";
import { startPortico } from "@/lib/testing/portico";
import { createScript, saveScript } from "@/lib/testing/scripts";
import type { Trigger, TriggerHost } from "./trigger";

const PATH = "/portal/scripts/{id}/doorbell";
const bell = z.strictObject({ door: z.string() });
const life: string[] = [];

function doorbellTrigger({ core, scripts }: TriggerHost): Trigger {
  const { db, revisions } = core;
  const bells = new SettingsSection("doorbells", z.record(z.string(), bell), db.prisma, revisions);

  const change = (id: string, settings?: z.infer<typeof bell>) =>
    revisions.write(["settings", "scripts"], async (tx) => {
      if (settings) await scripts.requireFunction(tx, id, "ring");
      const { [id]: _replaced, ...others } = await bells.read(tx);
      await bells.write(tx, settings ? { ...others, [id]: settings } : others);
      return {};
    });

  async function ring(door: string) {
    await revisions.fresh();
    const [id] = Object.entries(await bells.get()).find(([, each]) => each.door === door) ?? [];
    const script = id && (await scripts.get(id));
    if (!script) return jsonResponse(404, {});
    const outcome = await scripts.call({
      source: "doorbell",
      name: door,
      version: script.version,
      function: "ring",
      args: [door],
      lane: "live",
      timeoutMs: 30_000,
      sessionId: randomUUID(),
    });
    return outcome.status === "succeeded"
      ? jsonResponse(200, outcome.value)
      : jsonResponse(500, {});
  }

  return {
    kind: "doorbell",
    noun: "doorbell",
    uses: async (ids, client) =>
      Object.entries(await bells.read(client))
        .filter(([scriptId]) => ids.includes(scriptId))
        .map(([scriptId, { door }]) => ({ scriptId, name: door, function: "ring", enabled: true })),
    operations: {
      [`PUT ${PATH}`]: operation({
        summary: "Wire a doorbell",
        permission: "admin",
        input: bell.extend({ id: z.string() }),
        output: z.object({}),
        run: ({ id, door }) => change(id, { door }),
      }),
      [`DELETE ${PATH}`]: operation({
        summary: "Remove a doorbell",
        permission: "admin",
        input: z.strictObject({ id: z.string() }),
        output: z.object({}),
        run: ({ id }) => change(id),
      }),
    },
    routes: [
      {
        path: "/doorbell",
        template: "/doorbell/{door}",
        handle: (request) => ring(path.basename(request.path)),
      },
    ],
    commands: {
      summary: "doorbell_set (door) calls ring(door).",
      byName: { doorbell_set: { mutates: true, ofScript: [`PUT ${PATH}`] } },
    },
    settings: {
      schema: bell,
      path: PATH,
      read: async (id) => (await bells.get())[id],
      use: ({ door }: any) => ({ name: door, function: "ring" }),
      describe: ({ door }: any) => ({ set: `wire ${door}`, remove: `unwire ${door}` }),
    },
    attention: async () =>
      Object.entries(await bells.get())
        .filter(([, { door }]) => door === "back")
        .map(([script_id]) => ({
          kind: "back_door",
          severity: "warning",
          title: "A bell is at the back door",
          detail: "",
          script_id,
          page: `/automations/${script_id}`,
        })),
    start: () => void life.push("start"),
    drain: () => void life.push("drain"),
    stop: () => void life.push("stop"),
  };
}

const SOURCE = `def ring(door):
    if door == "back":
        fail("nobody uses the back door")
    return "someone is at the " + door
`;

const [origin, target] = await Promise.all([
  startPortico({ triggers: [doorbellTrigger] }),
  startPortico({ triggers: [doorbellTrigger] }),
]);
const { id } = await createScript(origin, SOURCE, { name: "butler" });
const script = `/portal/scripts/${id}`;

const ring = (portico, door) => portico.fetch(`/doorbell/${door}`, { method: "POST" });

test("it runs a script that an agent wired with manage_script", async () => {
  const agent = bareCaller(origin.url, origin.adminKey);
  const manage = (await agent.tools()).find(({ name }) => name === "manage_script");
  expect(manage.description).toContain("doorbell_set (door)");
  expect(manage.inputSchema.properties.door).toMatchObject({ type: "string" });

  await agent.json("manage_script", { command: "doorbell_set", name: "butler", door: "front" });
  expect(await (await ring(origin, "front")).json()).toBe("someone is at the front");
});

test("its calls are counted, and a failure is kept, listed and replayed", async () => {
  await origin.ok("PUT", `${script}/doorbell`, { door: "back" });
  expect((await ring(origin, "back")).status).toBe(500);

  const { totals } = await origin.ok("GET", `${script}/statistics?source=doorbell`);
  expect(totals).toMatchObject({ requests: 2, failures: 1 });
  const { items } = await origin.ok("GET", `${script}/failures`);
  expect(items).toMatchObject([{ source: "doorbell", name: "back", line: 3 }]);
  const source = SOURCE.replace('"back"', '"side"');
  const replay = await origin.ok("POST", `${script}/failures/${items[0].id}/replay`, { source });
  expect(replay).toMatchObject({ status: "succeeded", result: "someone is at the back" });
  expect((await origin.ok("GET", "/portal/attention")).items).toContainEqual(
    expect.objectContaining({ kind: "back_door", script_id: id }),
  );
});

test("it blocks a delete, and a save that drops its function", async () => {
  expect((await origin.ok("GET", script)).uses).toEqual([
    { kind: "doorbell", name: "back", function: "ring", enabled: true },
  ]);
  const deleted = await origin.api("DELETE", script);
  expect(deleted.status).toBe(409);
  expect(deleted.body.error.message).toContain('the doorbell "back"');
  const saved = await saveScript(origin, id, "def main():\n    pass\n");
  expect(saved.status).toBe(400);
  expect(saved.body.error.message).toContain('ring(), which the doorbell "back" calls');
});

test("it survives an export and an import", async () => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "portico-doorbell-"));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  const hostOf = (portico): any => ({ services: async () => portico.services });
  const importFolder = () =>
    commands.importFiles(hostOf(target), { files: readFolder(folder), dryRun: false });
  await origin.ok("PUT", `${script}/doorbell`, { door: "front" });
  writeFolder(folder, (await commands.exportFiles(hostOf(origin), {})).files);

  expect(await importFolder()).toContain("default/butler: wire front");
  expect(await (await ring(target, "front")).json()).toBe("someone is at the front");

  const file = path.join(folder, "scripts/default/butler.json");
  const { doorbell, ...rest } = JSON.parse(fs.readFileSync(file, "utf8"));
  expect(doorbell).toEqual({ door: "front" });
  fs.writeFileSync(file, JSON.stringify(rest));
  expect(await importFolder()).toContain("default/butler: unwire front");
  expect((await ring(target, "front")).status).toBe(404);
});

test("it starts and stops with the server", async () => {
  // An import builds and stops triggers of its own, as any command does, and starts none.
  expect(life.splice(0).filter((event) => event !== "stop")).toEqual(["start", "start"]);
  await target.stop();
  expect(life).toEqual(["drain", "stop"]);
});
