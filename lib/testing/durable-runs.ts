// A run that writes in every way while its server is killed or paused: for the drills, and for
// their quick forms.
import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as delay } from "node:timers/promises";
import type { ApiCaller } from "./api-caller";
import type { PorticoProcess } from "./portico-process";
import { queryOnce } from "./postgres-server";

const PATIENCE_MS = 240_000;

/** Its keys come from the clock and from randomness, which every attempt must see alike. */
const SOURCE = `def main():
    job = run.params["job"]
    for n in range(run.params["count"]):
        insert = "INSERT INTO numbered VALUES (:job, :n) RETURNING n"
        if n % 5 == 4:
            with platform.transaction():
                platform.query("SELECT 1")
                row = platform.execute(insert, params={"job": job, "n": n})["rows"][0]
        else:
            row = platform.execute(insert, params={"job": job, "n": n})["rows"][0]
        if platform.kv.increment(job) != n + 1 or row["n"] != n:
            raise ValueError(f"step {n} was given another's result")
        key = platform.uuid() + platform.now()
        platform.http("ledger", "/", method="POST", json=n, headers={"Idempotency-Key": key})
    return platform.kv.get(job)
`;

export async function until(holds: () => Promise<boolean> | boolean, what: string) {
  const deadline = Date.now() + PATIENCE_MS;
  while (!(await holds())) {
    assert.ok(Date.now() < deadline, `Gave up waiting for ${what}`);
    await delay(25);
  }
}

/** An API that honours idempotency keys. */
async function startLedger() {
  const ledger = { byKey: new Map<string, number>(), requests: 0, onRequest: () => {} };
  const server = http.createServer(async (request, response) => {
    const body = await text(request).catch(() => undefined);
    if (body === undefined) return;
    ledger.byKey.set(String(request.headers["idempotency-key"]), Number(body));
    ledger.requests++;
    response.end();
    ledger.onRequest();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return Object.assign(ledger, { url, close: () => server.close().closeAllConnections() });
}

/** Leases go by the database's clock, so this stands in for waiting one out. */
async function expireLeases({ env }: PorticoProcess): Promise<void> {
  if (!env.DATABASE_URL) return;
  const sql = "UPDATE script_runs SET lease_until = lease_until - interval '16 seconds'";
  await queryOnce(env.DATABASE_URL, sql);
}

let jobs = 0;

async function startNumberedWrites(portico: PorticoProcess, count: number) {
  const job = `numbered-${++jobs}`;
  const ledger = await startLedger();
  const sql = (caller: ApiCaller, statement: string) =>
    caller.ok("POST", "/admin/connections/local/sql", { sql: statement, write: true });
  await sql(portico, "CREATE TABLE IF NOT EXISTS numbered (job text, n int)");
  await portico.ok("PUT", "/admin/connections/ledger", { kind: "http", base_url: ledger.url });
  const script = { name: job, source: SOURCE, language: "python" };
  const { id } = await portico.ok("POST", "/portal/scripts", script);
  const { run_id } = await portico.ok("POST", `/portal/scripts/${id}/runs`, {
    args: { job, count },
    // On a busy machine, the full drill can take longer than the default limit.
    timeout_seconds: 3_600,
  });
  const read = (caller: ApiCaller) => caller.ok("GET", `/portal/runs/${run_id}`);

  return {
    ledger,
    /** Sends the signal a random moment after the run has made that many steps. */
    async signalAfter(steps: number, signal: NodeJS.Signals) {
      let sent = false;
      const stepMs = { last: 0, length: 5 };
      ledger.onRequest = () => {
        const now = performance.now();
        stepMs.length = Math.min(stepMs.last ? now - stepMs.last : 5, 50);
        stepMs.last = now;
        if (ledger.byKey.size < steps) return;
        const timer = setTimeout(() => ledger.onRequest(), Math.random() * stepMs.length);
        // If the next step is quicker, it is the last.
        ledger.onRequest = () => {
          clearTimeout(timer);
          ledger.onRequest = () => {};
          sent = portico.child.kill(signal);
        };
      };
      await until(async () => {
        // A server that has been paused meanwhile never answers.
        const run = await Promise.race([read(portico).catch(() => {}), delay(200)]);
        assert.ok(!run?.finished_at, `The run ended early: ${run?.status} ${run?.error}`);
        if (!sent) await delay(100);
        return sent;
      }, `step ${steps}`);
    },
    async checkEachOnce(caller: ApiCaller) {
      await until(async () => (await read(caller)).finished_at !== null, "the run's end");
      const { status, error, result } = await read(caller);
      assert.deepEqual(
        { status, error, result },
        { status: "succeeded", error: null, result: count },
      );
      const all = Array.from({ length: count }, (_, n) => n);
      const inserted = `SELECT string_agg(n::text, ',' ORDER BY n) FROM numbered WHERE job = '${job}'`;
      assert.deepEqual((await sql(caller, inserted)).rows, [[all.join()]]);
      assert.deepEqual([...ledger.byKey.values()], all);
    },
  };
}

/** Kills the server at random moments of one run. Gives how many POSTs were sent a second time. */
export async function killDrill(portico: PorticoProcess, count: number, kills: number) {
  const { ledger, signalAfter, checkEachOnce } = await startNumberedWrites(portico, count);
  try {
    // One moment in each stretch of the run, but for its end, which leaves room for the last.
    const stretch = (count * 0.8) / kills;
    for (let kill = 0; kill < kills; kill++) {
      await signalAfter((kill + Math.random()) * stretch, "SIGKILL");
      await portico.stop("SIGKILL");
      await expireLeases(portico);
      await portico.start();
    }
    await checkEachOnce(portico);
    return ledger.requests - count;
  } finally {
    ledger.close();
  }
}

interface Pause {
  count: number;
  /** Starts the replica that takes over. Without it, the paused server goes on by itself. */
  startOther?(): Promise<ApiCaller>;
  /** Without it, the lease is made to expire at once. */
  waitMs?: number;
}

/** Pauses the server in a run until its lease has lapsed. Gives how many POSTs it sent on waking. */
export async function pauseDrill(portico: PorticoProcess, { count, startOther, waitMs }: Pause) {
  const { ledger, signalAfter, checkEachOnce } = await startNumberedWrites(portico, count);
  try {
    await signalAfter((count * Math.random()) / 2, "SIGSTOP");
    await (waitMs ? delay(waitMs) : expireLeases(portico));
    const other = await startOther?.();
    if (other) await checkEachOnce(other);
    const { requests } = ledger;
    if (!other) {
      portico.child.kill("SIGCONT");
      await checkEachOnce(portico);
      return ledger.requests - count;
    }

    const stored = () =>
      queryOnce(
        portico.env.DATABASE_URL!,
        `SELECT each::text FROM kv_entries each UNION ALL SELECT each::text FROM script_runs each
         UNION ALL SELECT each::text FROM script_run_calls each ORDER BY 1`,
      );
    const before = await stored();
    portico.child.kill("SIGCONT");
    // It finishes the call that it was in before it exits.
    await portico.fetch("/healthz");
    assert.equal(await portico.stop(), 0);
    assert.deepEqual(await stored(), before);
    await checkEachOnce(other);
    return ledger.requests - requests;
  } finally {
    portico.child.kill("SIGCONT");
    ledger.close();
  }
}
