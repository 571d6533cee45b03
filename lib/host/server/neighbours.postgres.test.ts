// The quick form of bench/drills/neighbours.js. It times nothing: it counts what gets through.
import { expect, it } from "vitest";
import { handler, publish } from "@/lib/testing/endpoints";
import { prepareNeighbours } from "@/lib/testing/neighbours";
import { startPortico } from "@/lib/testing/portico";
import { processFamily } from "@/lib/testing/processes";

const portico = await startPortico({ env: { PORTICO_SCRIPT_PROCESSES: "1" } });
const { kinds, beside } = await prepareNeighbours(portico);

it.each(["[[row] * 2000] * 2000", "pbkdf2_hmac of a million rounds"])(
  "goes on answering a tiny endpoint beside four of %s",
  async (kind) => {
    const { waits, failed } = await beside(await kinds[kind]!());
    expect(failed).toBe(0);
    expect(waits.length).toBeGreaterThan(5);
  },
  120_000,
);

it("carries large values through a handler and its platform calls unchanged", async () => {
  const source = `
from dataclasses import dataclass
@dataclass
class Page:
    rows: list
def handle(req):
    platform.kv.set("sent", req["json"])
    kept = platform.kv.get("sent")
    try:
        req["json"]["rows"].append(1)
    except Exception:
        return {"json": [kept, Page(kept["rows"]), range(3000), tuple(kept["wide"])]}
`;
  const { call } = await publish(portico, source, { language: "python", methods: ["POST"] });
  const numbers = Array.from({ length: 6_000 }, (_, index) => index);
  const rows = `[${numbers.map((id) => `{"9":${id},"1":1.0,"big":12345678901234567890}`)}]`;
  const body = `{"rows":${rows},"wide":{${numbers.map((id) => `"k${id}":null`)}},"text":"${"😀".repeat(60_000)}"}`;
  const headers = { "content-type": "application/json" };
  const answer = await (await call("", { method: "POST", headers, body })).text();
  const keys = JSON.stringify(numbers.map((id) => `k${id}`));
  expect(answer === `[${body},{"rows":${rows}},[${numbers.slice(0, 3000)}],${keys}]`).toBe(true);
});

it("reads a long form whole", async () => {
  const source = handler('return {"json": req["form_all"]}');
  const { call } = await publish(portico, source, { methods: ["POST"] });
  const values = Array.from({ length: 3_000 }, (_, index) => `é & ${index}`);
  const body = new URLSearchParams(values.map((value) => ["a", value]));
  expect(await (await call("", { method: "POST", body })).json()).toEqual({ a: values });
});

it("says which walls are up around scripts, in its log and to an administrator", async () => {
  const { walls } = await portico.ok("GET", "/admin/sandbox");
  const hasNamespaces = walls.find(({ name }) => name === "namespaces").up;
  const said = hasNamespaces ? "model and Linux namespaces" : "Linux namespaces are not available";
  expect(portico.logs.join()).toContain(said);
  const scripts = processFamily(process.pid).filter(({ command }) => /script\.child/.test(command));
  expect(scripts.length).toBeGreaterThan(0);
  for (const { command } of scripts) expect(command).toMatch(/--(experimental-)?permission/);
});
