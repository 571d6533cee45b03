// The route handlers in `app/` answer only under a plain `next start`. No browser is needed for
// them, but the built portal is.
import { type ChildProcess, spawn } from "node:child_process";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import path from "node:path";
import { expect, test } from "@playwright/test";
import { packageRoot } from "@/lib/kernel/base/paths";
import { ApiCaller } from "@/lib/testing/api-caller";
import { ADMIN, ADMIN_ENV, createDeployment } from "@/lib/testing/deployment";
import { handler, passBotCheck, publish } from "@/lib/testing/endpoints";
import { connectClient, GENERATIONS, textOf, watchToolList } from "@/lib/testing/mcp-client";
import { runPortico } from "@/lib/testing/portico-process";
import { freePort } from "@/lib/testing/ports";
import { processFamily, stillRunning } from "@/lib/testing/processes";

test.describe.configure({ mode: "serial" });

const portico = new ApiCaller();
let deployment: Awaited<ReturnType<typeof createDeployment>>;
let next: ChildProcess;

async function launch(settings = {}) {
  const port = `${await freePort()}`;
  const { PATH, HOME, TMPDIR } = process.env;
  const env: any = { PATH, HOME, TMPDIR, NEXT_TELEMETRY_DISABLED: "1", ...ADMIN_ENV };
  const program = path.join(packageRoot, "node_modules/next/dist/bin/next");
  portico.url = `http://127.0.0.1:${port}`;
  next = spawn(process.execPath, [program, "start", "-H", "127.0.0.1", "-p", port], {
    cwd: packageRoot,
    env: { ...env, ...deployment.env, ...settings },
    stdio: ["ignore", "ignore", "pipe"],
  });
}

async function start() {
  await launch();
  next.stderr!.pipe(process.stderr);
  const ready = () => portico.fetch("/ready").then(({ status }) => status, String);
  await expect.poll(ready, { timeout: 90_000 }).toBe(200);
}

async function stop() {
  if (next.exitCode !== null || next.signalCode !== null) return;
  next.kill("SIGTERM");
  await once(next, "exit");
}

test.beforeAll(async () => {
  deployment = await createDeployment(process.env.PORTICO_TEST_POSTGRES_URL);
  await start();
});
test.afterAll(() => stop().then(deployment.remove));

test("an endpoint gets its path, query and exact body, and refuses as usual", async () => {
  const source = handler(
    'return {"status": 201, "json": [req["params"], req["query"], req["json"]]}',
  );
  const options = { path: "/{id}", methods: ["POST"], max_body_bytes: 100 };
  const { call } = await publish(portico, source, options);
  const post = { method: "POST", headers: { "content-type": "application/json" } };
  const answer = await call("/a%2Fb%20é/?q=1+2", { ...post, body: '{"n": 9007199254740993}' });
  expect([answer.status, await answer.text()]).toEqual([
    201,
    '[{"id":"a/b é"},{"q":"1 2"},{"n":9007199254740993}]',
  ]);
  expect(answer.headers.get("x-request-id")).toBeTruthy();
  expect((await call("/1", { ...post, key: null })).status).toBe(401);
  expect((await call("/1")).status).toBe(405);
  expect((await call("/1", { ...post, body: " ".repeat(101) })).status).toBe(413);
  expect((await portico.fetch("/endpoints/absent")).status).toBe(404);
});

test("a webhook's signature is checked over the bytes that were sent", async () => {
  const value = "a secret for the webhook";
  await portico.ok("PUT", "/admin/secrets/hook", { value, allow_connections: ["webhook"] });
  const { call } = await publish(portico, handler('return {"json": req["json"]}'), {
    auth_mode: "signature",
    methods: ["POST"],
    signature: { scheme: "github", secret_name: "hook" },
  });
  const body = '{ "é" :\r\n1 }';
  const signature = `sha256=${createHmac("sha256", value).update(body).digest("hex")}`;
  const headers = { "content-type": "application/json", "x-hub-signature-256": signature };
  expect(await (await call("", { method: "POST", headers, body })).json()).toEqual({ é: 1 });
  expect((await call("", { method: "POST", headers, body: `${body} ` })).status).toBe(401);
});

test("a public form passes the bot check once for each challenge", async () => {
  await portico.ok("PUT", "/admin/settings/bot-check", { difficulty: 6 });
  const options = { auth_mode: "public", methods: ["POST"] };
  const { call, name } = await publish(portico, handler('return {"json": "sent"}'), options);
  const solver = await portico.fetch("/botcheck/solver.js");
  expect(solver.headers.get("content-type")).toContain("javascript");
  const headers = { "x-bot-check": await passBotCheck(portico, name) };
  expect((await call("", { method: "POST" })).status).toBe(403);
  expect(await (await call("", { method: "POST", headers })).json()).toBe("sent");
  expect((await call("", { method: "POST", headers })).status).toBe(403);
});

for (const generation of GENERATIONS) {
  test(`the official MCP client on ${generation} hears of a tool, and calls it`, async () => {
    const name = `double${generation.length}`;
    await portico.ok("POST", "/portal/scripts", { name, source: "def it(n):\n    return 2 * n\n" });
    const client = await connectClient(portico.url, generation, ADMIN.key);
    const heard = await watchToolList(client, generation);
    // The older generation opens its stream in the background, so a first change may go unheard.
    await expect(async () => {
      const description = `Doubles, as of ${Date.now()}`;
      await portico.ok("PUT", "/admin/settings/mcp", {
        providers: { scripting: true },
        scripting: {
          endpoints: [{ name, project: "default", function: `${name}.it`, description }],
        },
      });
      expect(heard.count).toBeGreaterThan(0);
    }).toPass();
    expect(textOf(await client.callTool({ name, arguments: { n: 21 } }))).toBe("42");
    await client.close();
  });
}

test("a command reaches the running server", async () => {
  const reset = await runPortico(["admin", "reset-password", ADMIN.email], deployment.env);
  expect(reset).toMatchObject({ code: 0, stderr: "" });
});

test("a stop finishes what is in flight, ends streams, and loses no audit row", async () => {
  const quick = await publish(portico, handler('return {"json": 1}'));
  const source = handler(
    'platform.kv.set("begun", True)',
    "time.sleep(2)",
    'return {"json": "finished"}',
  );
  const slow = await publish(portico, `import time\n${source}`, {
    language: "python",
    methods: ["POST"],
  });
  const client = await connectClient(portico.url, GENERATIONS[0], ADMIN.key);
  await watchToolList(client, GENERATIONS[0]);
  const inFlight = slow.call("", { method: "POST" });
  const rowsOf = async (answer: Response) => {
    const id = answer.headers.get("x-request-id");
    return (await portico.ok("GET", `/admin/audit?session_id=${id}`)).items;
  };
  const writes = async () => (await portico.ok("GET", "/admin/audit?tool_name=kv_set")).items;
  await expect.poll(writes).not.toEqual([]);

  // Callers who keep their connections busy until the port refuses them.
  const answered: Response[] = [];
  const callers = Array.from({ length: 4 }, async () => {
    while (answered.length < 2_000) {
      const answer = await quick.call().catch(() => undefined);
      if (!answer) return;
      await answer.text();
      answered.push(answer);
    }
  });
  await expect.poll(() => answered.length, { intervals: [5] }).toBeGreaterThan(40);
  const family = processFamily(next.pid!);
  await Promise.all([stop(), ...callers]);

  expect(next.exitCode).toBe(143);
  expect(answered.length).toBeLessThan(2_000);
  expect(new Set(answered.map(({ status }) => status))).toEqual(new Set([200]));
  expect(await (await inFlight).json()).toBe("finished");
  await expect.poll(() => stillRunning(family)).toEqual([]);
  await client.close();

  await start();
  for (const answer of [await inFlight, ...answered.slice(-40)]) {
    expect(await rowsOf(answer)).toContainEqual(expect.objectContaining({ source: "endpoint" }));
  }
});

test("a bad setting stops the start with one line that names it", async () => {
  await stop();
  await launch({ PORTICO_LOG_LEVEL: "loud" });
  let output = "";
  next.stderr!.on("data", (text) => (output += text));
  expect(await once(next, "close")).toEqual([1, null]);
  expect(output).toMatch(/^portico: PORTICO_LOG_LEVEL.*\n$/);
});
