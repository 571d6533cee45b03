import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { publish } from "./portico.js";

const WRITERS = 6;
const PAUSE_MS = 10;
const REQUEST_DEADLINE_MS = 30_000;
/** Traffic stops by itself, whatever happens to the drill that started it. */
const LONGEST_MS = 120_000;

const LEDGER = `def handle(req):
    if req["method"] == "PUT":
        platform.execute("CREATE TABLE ledger (n int)")
        return {"status": 204}
    if req["method"] == "POST":
        platform.execute("INSERT INTO ledger VALUES (:n)", params = {"n": int(req["params"]["id"])})
        return {"status": 204}
    return {"json": platform.query("SELECT array_agg(n) AS stored FROM ledger")["rows"][0]}
`;

const numbered = (n) => `def main():\n    return ${n}\n`;

/** Writes rows and saves versions without a pause, and remembers each one that was acknowledged. */
export async function prepareTraffic(portico) {
  const { headers } = await publish(portico, "ledger", LEDGER, { methods: ["GET", "POST", "PUT"] });
  const ledger = (method, n = 0) =>
    portico.fetch(`/endpoints/ledger/${n}`, {
      method,
      headers,
      signal: AbortSignal.timeout(REQUEST_DEADLINE_MS),
    });
  assert.equal((await ledger("PUT")).status, 204);
  const script = await portico.ok("POST", "/portal/scripts", {
    name: "saved",
    source: numbered(0),
  });
  const scriptPath = `/portal/scripts/${script.id}`;
  let serial = 0;

  async function write(tally) {
    const n = ++serial;
    const response = await ledger("POST", n);
    if (response.status !== 204) throw new Error(`${response.status} ${await response.text()}`);
    tally.writes.push(n);
  }

  async function save(tally) {
    const source = numbered(++serial);
    const { version } = await portico.ok("PUT", `${scriptPath}/source`, { source });
    tally.saves.set(version, source);
  }

  async function verify({ writes, saves }) {
    const { stored } = await (await ledger("GET")).json();
    const distinct = new Set(stored);
    assert.equal(distinct.size, stored.length, "a write was made twice");
    assert.deepEqual(
      writes.filter((n) => !distinct.has(n)),
      [],
      "acknowledged writes were lost",
    );
    for (const [version, source] of saves) {
      assert.equal((await portico.ok("GET", `${scriptPath}/versions/${version}`)).source, source);
    }
  }

  /** Runs `fault` under load, waits for service to return, and checks that nothing was lost. */
  return async function under(fault) {
    const tally = { writes: [], saves: new Map(), failures: [] };
    let until = Date.now() + LONGEST_MS;
    let streak = 0;
    let lastFailureAt = 0;
    async function client(act) {
      while (Date.now() < until) {
        try {
          await act(tally);
          streak++;
        } catch (error) {
          tally.failures.push(error.message);
          [streak, lastFailureAt] = [0, performance.now()];
        }
        await delay(PAUSE_MS);
      }
    }
    async function healthy() {
      streak = 0;
      while (streak < 150 && Date.now() < until) await delay(20);
      assert.ok(streak >= 150, `service did not return: ${tally.failures.at(-1)}`);
    }

    const clients = [client(save), ...Array.from({ length: WRITERS }, () => client(write))];
    let faultAt;
    try {
      await healthy();
      faultAt = performance.now();
      await fault();
      await healthy();
    } finally {
      until = 0;
      await Promise.all(clients);
    }
    await verify(tally);
    return {
      acknowledged: tally.writes.length + tally.saves.size,
      failures: tally.failures,
      secondsToLastFailure: Math.max(0, lastFailureAt - faultAt) / 1000,
    };
  };
}
