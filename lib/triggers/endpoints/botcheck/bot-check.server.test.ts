import { createHmac } from "node:crypto";
import { gzipSync } from "node:zlib";
import { afterAll, beforeEach, describe, expect, test } from "vitest";
import { MockProvider, PROVIDER_SECRET, SITE_KEY } from "@/lib/testing/bot-check-provider";
import { findAnswer, handler, passBotCheck, publish } from "@/lib/testing/endpoints";
import { onPostgres, startPortico, TestClock } from "@/lib/testing/portico";

const provider = await new MockProvider().start();
afterAll(() => provider.stop());
const clock = new TestClock();
const portico = await startPortico({ clock, env: { ...provider.env, PORTICO_LOG_LEVEL: "trace" } });

const SETTINGS = "/admin/settings/bot-check";
const DEFAULTS = await portico.ok("GET", SETTINGS);
const WEBHOOK_SECRET = "planted-webhook-secret-91d4b2c8";
const WHO = handler('return {"json": req["caller"]}');
const MALFORMED = { body: "{", headers: { "content-type": "application/json" } };

const configure = (settings: object) => portico.ok("PUT", SETTINGS, { difficulty: 6, ...settings });
const storeSecret = (name: string, value: string, use: string) =>
  portico.ok("PUT", `/admin/secrets/${name}`, { value, allow_connections: [use] });
const useProvider = (name: string, changes = {}) =>
  configure({ provider: name, site_key: SITE_KEY, secret_name: "captcha", ...changes });
await storeSecret("captcha", PROVIDER_SECRET, "bot_check");
await storeSecret("hook", WEBHOOK_SECRET, "webhook");

async function publicForm(options = {}, source = WHO) {
  const methods = ["GET", "POST"];
  const endpoint = await publish(portico, source, { auth_mode: "public", methods, ...options });
  const send = (answer?: string, init: RequestInit = {}) =>
    endpoint.call("", {
      method: "POST",
      ...init,
      headers: { ...(answer && { "x-bot-check": answer }), ...init.headers },
    });
  const fetchChallenge = (init?: RequestInit) =>
    portico.fetch(`/botcheck/challenge?endpoint=${endpoint.name}`, init);
  return {
    ...endpoint,
    send,
    fetchChallenge,
    challenge: async (): Promise<any> => (await fetchChallenge()).json(),
    solve: () => passBotCheck(portico, endpoint.name),
    /** The status, and for a refusal the reason that the endpoint's page gives. */
    async outcome(answer?: string, init?: RequestInit) {
      const { status } = await send(answer, init);
      return status === 200 ? "200" : `${status} ${(await endpoint.refusals()).samples[0].reason}`;
    },
  };
}

beforeEach(async () => {
  provider.override = undefined;
  await configure({});
});

test("the settings start as proof of work, with no problems", async () => {
  expect(DEFAULTS).toEqual({
    provider: "pow",
    difficulty: 16,
    max_difficulty: 22,
    rate_threshold: 30,
    challenge_ttl_seconds: 300,
    site_key: "",
    secret_name: "",
    allow_public_without_check: false,
    problems: [],
  });
  expect(await portico.ok("PUT", SETTINGS, DEFAULTS)).toEqual(DEFAULTS);
  const refused = await portico.api("PUT", SETTINGS, { difficulty: 23 });
  expect(refused.body.error.details[0].field).toBe("max_difficulty");
});

test("a plain form's visitor gets Portico's errors as a page, and a handler's as they are", async () => {
  const source = handler('return {"status": 403, "json": {"error": req["form"]["why"]}}');
  const form = await publicForm({ max_body_bytes: 2000 }, source);
  const submit = async (answer: string, fields: Record<string, string>, headers = {}) => {
    const accept = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8";
    const body = new URLSearchParams(fields);
    const sent = await form.send(answer, { body, headers: { accept, ...headers } });
    return `${sent.status} ${sent.headers.get("content-type")} ${await sent.text()}`;
  };
  expect(await submit("", {})).toMatch(/^403 text\/html.*<h1>The form was not accepted/s);
  expect(await submit(await form.solve(), { why: "x".repeat(3000) })).toMatch(
    /^413 text\/html.*smaller files/s,
  );
  expect(await submit(await form.solve(), {})).toMatch(/^500 text\/html.*may not have been/s);
  const marked = { "content-type": 'application/x-www-form-urlencoded; charset="<b>"' };
  expect(await submit(await form.solve(), { why: "x" }, marked)).toMatch(/^415 .*&#60;b&#62;/s);

  expect(await submit(await form.solve(), { why: "own" })).toMatch(
    /^403 .*json.* {"error":"own"}$/,
  );
  const javaClient = { accept: "text/html, image/gif, image/jpeg, */*; q=0.2" };
  expect(await submit("", {}, javaClient)).toMatch(/^403 application\/json/);
});

describe("proof of work", () => {
  test("admits a solved challenge once, and nothing else", async () => {
    const [form, other] = [await publicForm(), await publicForm()];
    const { challenge, difficulty, expires_at } = await form.challenge();
    expect(Date.parse(expires_at) - clock.now()).toBeCloseTo(300_000, -4);
    const solved = (bits: number) => bits >= difficulty;
    const answer = findAnswer(challenge, solved);
    const altered = (challenge[0] === "A" ? "B" : "A") + challenge.slice(1);

    expect(await form.outcome()).toBe("403 missing_answer");
    expect(await form.outcome("nonsense")).toBe("403 altered_answer");
    expect(await form.outcome(findAnswer(altered, solved))).toBe("403 altered_answer");
    expect(await other.outcome(answer)).toBe("403 other_endpoint_answer");
    const tooEasy = findAnswer(challenge, (bits) => bits === difficulty - 1);
    expect(await form.outcome(tooEasy)).toBe("403 too_easy_answer");
    expect(await form.outcome(answer)).toBe("200");
    expect(await form.outcome(answer)).toBe("403 reused_answer");
    expect(await form.outcome(findAnswer(challenge, solved, 1e6))).toBe("403 reused_answer");

    const late = await form.solve();
    clock.advance(300_000);
    expect(await form.outcome(late)).toBe("403 expired_answer");
  });

  test("a form may carry its answer in any place among its fields, and the handler never sees it", async () => {
    const form = await publicForm(
      {},
      handler('return {"json": [req["form"], b"X-Bot" in req["body"]]}'),
    );
    for (const Kind of [URLSearchParams, FormData]) {
      for (const names of ["!", "!a", "a!", "a!b"]) {
        const body = new Kind();
        for (const name of names) {
          if (name === "!") body.append("X-Bot-Check", await form.solve());
          else body.append(name, "é &");
        }
        const fields = Object.fromEntries([...names.replace("!", "")].map((name) => [name, "é &"]));
        expect(await (await form.send(undefined, { body })).json(), names).toEqual([fields, false]);
        expect(await form.outcome(undefined, { body })).toBe("403 reused_answer");
      }
    }
    const quoted = new FormData();
    quoted.set(
      "note",
      `Content-Disposition: form-data; name="X-Bot-Check"\r\n\r\n${await form.solve()}`,
    );
    for (const body of [quoted, new URLSearchParams({ "Not-X-Bot-Check": await form.solve() })]) {
      expect(await form.outcome(undefined, { body })).toBe("403 missing_answer");
    }
    expect(await form.outcome(undefined, { headers: { origin: "null" } })).toBe(
      "403 unlisted_origin",
    );
    expect((await form.refusals()).samples[0].detail).toContain("Referrer-Policy");
  });

  test("a key is no answer, and open_reads lets only reads by", async () => {
    const form = await publicForm();
    expect((await form.call("", { key: portico.adminKey })).status).toBe(403);
    await form.rebind({ open_reads: true });
    expect(await (await form.call("", { key: portico.adminKey })).json()).toBeNull();
    expect(await form.outcome(undefined, { method: "HEAD" })).toBe("200");
    expect(await form.outcome()).toBe("403 missing_answer");
  });

  test("an answer survives an empty bucket and a body that is too large", async () => {
    const form = await publicForm({ rate_limit: 1, max_body_bytes: 10 });
    const first = await form.solve();
    clock.advance(60_000);
    const second = await form.solve();
    expect(await form.outcome(first)).toBe("200");
    expect(await form.outcome(second)).toBe("429 rate_limit");
    clock.advance(60_000);
    expect(await form.outcome(second, { body: "x".repeat(11) })).toBe("413 body_too_large");
    expect(await form.outcome(second)).toBe("200");
  });

  test("an answer survives a body that cannot be read, on every replica", async () => {
    const form = await publicForm({ max_body_bytes: 100 });
    const answer = await form.solve();
    const encoded = (name: string) => ({
      body: gzipSync(" ".repeat(101)),
      headers: { "content-encoding": name },
    });
    expect(await form.outcome(answer, MALFORMED)).toBe("400 malformed_body");
    expect(await form.outcome(answer, encoded("gzip"))).toBe("413 body_too_large");
    expect(await form.outcome(answer, encoded("br"))).toBe("415 unsupported_encoding");

    const other = onPostgres ? await portico.replica() : undefined;
    const init = { method: "POST", headers: { "x-bot-check": answer } };
    expect((await (other ?? portico).fetch(form.path, init)).status).toBe(200);
    for (let again = 0; again < 2; again++) {
      expect(await form.outcome(answer)).toBe("403 reused_answer");
    }
    await other?.stop();
  });

  test("an answer survives a busy replica, and not a handler that fails", async () => {
    const form = await publicForm({ timeout_seconds: 2 }, handler("while True:", "    pass"));
    const answers = await Promise.all(Array.from({ length: 34 }, form.solve));
    const statuses = await Promise.all(answers.map(async (one) => (await form.send(one)).status));
    await form.save(WHO);
    expect(await form.outcome(answers[statuses.indexOf(503)])).toBe("200");
    expect(await form.outcome(answers[statuses.indexOf(504)])).toBe("403 reused_answer");
  });

  test("four bodies that must be parsed to be refused cost an answer, or else a share each", async () => {
    const form = await publicForm({ rate_limit: 2 });
    const answer = await form.solve();
    for (let sent = 0; sent < 4; sent++) {
      expect(await form.outcome(answer, MALFORMED)).toBe("400 malformed_body");
    }
    expect(await form.outcome(answer, MALFORMED)).toBe("403 reused_answer");

    await configure({ provider: "none", allow_public_without_check: true });
    const statuses = [];
    for (let sent = 0; sent < 3; sent++) statuses.push((await form.send("", MALFORMED)).status);
    expect(statuses).toEqual([400, 400, 429]);
  });

  test("challenges have their own bucket and the endpoint's CORS rules", async () => {
    const origin = "https://shop.example";
    const form = await publicForm({ rate_limit: 2, allowed_origins: [origin] });
    const unlisted = await form.fetchChallenge({ headers: { origin: "https://other.example" } });
    expect(unlisted.status).toBe(403);
    const answers = [await form.solve(), await form.solve()];
    const third = await form.fetchChallenge({ headers: { origin } });
    expect([third.status, third.headers.get("access-control-allow-origin")]).toEqual([429, origin]);
    for (const answer of answers) expect(await form.outcome(answer)).toBe("200");

    await form.rebind({ auth_mode: "signed_in" });
    expect((await form.fetchChallenge()).status).toBe(404);
    expect((await portico.fetch("/botcheck/challenge")).status).toBe(404);
  });

  test("the difficulty follows the endpoint's last minute", async () => {
    await configure({ max_difficulty: 8, rate_threshold: 2 });
    const [form, quiet] = [await publicForm(), await publicForm()];
    const difficulties = [];
    for (let answered = 0; answered < 10; answered++) {
      difficulties.push((await form.challenge()).difficulty);
      await form.send(await form.solve());
    }
    expect(difficulties).toEqual([6, 6, 6, 7, 7, 8, 8, 8, 8, 8]);
    expect((await quiet.challenge()).difficulty).toBe(6);
    clock.advance(60_000);
    expect((await form.challenge()).difficulty).toBe(6);
  });

  test("fifty copies of one answer at once admit exactly one, across replicas", async () => {
    const form = await publicForm();
    const replicas = onPostgres ? [portico, await portico.replica()] : [portico];
    for (let round = 0; round < 3; round++) {
      const init = { method: "POST", headers: { "x-bot-check": await form.solve() } };
      const answers = await Promise.all(
        Array.from({ length: 50 }, (_, n) => replicas[n % replicas.length].fetch(form.path, init)),
      );
      const statuses = answers.map((answer) => answer.status).toSorted();
      expect(statuses).toEqual([200, ...Array(49).fill(403)]);
    }
    await replicas[1]?.stop();
  });

  test("a flood of refused requests spends no share and fills no table", async () => {
    const form = await publicForm({ rate_limit: 3 });
    const [used, ...fresh] = [await form.solve(), await form.solve(), await form.solve()];
    await form.send(used);
    const before = await portico.sql("SELECT count(*)::int FROM used_answers");
    const junk = [undefined, "junk", used];
    for (let wave = 0; wave < 4; wave++) {
      const answers = await Promise.all(
        Array.from({ length: 90 }, (_, n) => form.send(junk[n % 3])),
      );
      expect(new Set(answers.map((answer) => answer.status))).toEqual(new Set([403]));
      await form.refusals();
    }
    for (const answer of fresh) expect(await form.outcome(answer)).toBe("200");

    expect((await form.refusals()).counts.map(({ count }: any) => count)).toEqual([120, 120, 120]);
    const samples = "SELECT count(*)::int FROM refusal_samples WHERE script_id = $1";
    expect(await portico.sql(samples, [form.id])).toEqual([{ count: 100 }]);
    const after = await portico.sql("SELECT count(*)::int FROM used_answers");
    expect(after[0].count - before[0].count).toBe(fresh.length);
    const audit = await portico.ok("GET", `/admin/audit?tool_name=endpoint:${form.name}`);
    expect(audit.items).toHaveLength(3);
  });

  test("used answers are swept only after they have expired", async () => {
    const form = await publicForm();
    await form.send(await form.solve());
    const rows = () => portico.sql("SELECT FROM used_answers WHERE endpoint = $1", [form.name]);
    await portico.services.core.sweeper.sweep(new Date(clock.now() + 300_000));
    expect(await rows()).toHaveLength(1);
    await portico.services.core.sweeper.sweep(new Date(clock.now() + 3_600_000));
    expect(await rows()).toHaveLength(0);
  });

  test("an administrator can try it with no endpoint", async () => {
    const { challenge } = await portico.ok("POST", `${SETTINGS}/challenge`);
    const answer = findAnswer(challenge, (bits) => bits >= 6);
    const verify = () => portico.ok("POST", `${SETTINGS}/verify`, { answer });
    expect(await (await publicForm()).outcome(answer)).toBe("403 other_endpoint_answer");
    expect(await verify()).toEqual({ passed: true, reason: null });
    expect(await verify()).toEqual({ passed: false, reason: "The answer has been used already." });
  });
});

describe.each(["turnstile", "hcaptcha"])("%s", (name) => {
  test("admits a token that the provider accepts, once", async () => {
    expect((await useProvider(name)).problems).toEqual([]);
    const form = await publicForm();
    expect(await form.challenge()).toEqual({ provider: name, site_key: SITE_KEY });
    const token = provider.issueToken();
    expect(await form.outcome(token)).toBe("200");
    expect(provider.calls.at(-1)).toMatchObject({ secret: PROVIDER_SECRET, response: token });
    expect(await form.outcome("made-up")).toBe("403 provider_refused");

    provider.override = (response) => response.end('{"success":true}');
    expect(await form.outcome(token)).toBe("403 reused_answer");
  });

  test("refuses a token that was made on a site which is not listed", async () => {
    await useProvider(name);
    const form = await publicForm({
      allowed_origins: ["https://shop.example:8443", "https://bücher.example"],
    });
    const from = (hostname: string) => form.outcome(provider.issueToken(hostname));
    for (const listed of ["shop.example", "SHOP.example", "xn--bcher-kva.example", "127.0.0.1"]) {
      expect(await from(listed), listed).toBe("200");
    }
    for (const other of ["other.example", "www.shop.example", "shop.example.other.example", ""]) {
      expect(await from(other), other).toBe("403 other_site_answer");
    }
    expect(await from("not-provided")).toBe(name === "hcaptcha" ? "200" : "403 other_site_answer");
    const body = new URLSearchParams({ "X-Bot-Check": provider.issueToken("other.example") });
    expect(await form.outcome(undefined, { body })).toBe("403 other_site_answer");
  });

  test("is 503 when the fault is theirs or ours", async () => {
    await useProvider(name);
    const form = await publicForm();
    const faults: NonNullable<typeof provider.override>[] = [
      (response) => response.destroy(),
      (response) => response.writeHead(502).end("<h1>Bad gateway</h1>"),
      (response) => response.writeHead(500).end('{"success":true}'),
      (response) => response.writeHead(307, { location: "/again" }).end(),
      (response) => response.end('{"success":"true"}'),
      (response) => response.end('{"success":false,"error-codes":["internal-error"]}'),
    ];
    for (const fault of faults) {
      provider.override = fault;
      expect(await form.outcome(provider.issueToken())).toBe("503 bot_check_unavailable");
    }
    provider.override = undefined;
    await storeSecret("outdated", "not the provider's secret", "bot_check");
    for (const secret_name of ["outdated", "hook", "absent"]) {
      await useProvider(name, { secret_name });
      expect(await form.outcome(provider.issueToken())).toBe("503 bot_check_unavailable");
    }
  });

  test("junk tokens use up the provider's bucket, and none of the endpoint's", async () => {
    await useProvider(name);
    const form = await publicForm({ rate_limit: 2, open_reads: true });
    const calls = provider.calls.length;
    for (const token of ["a", "b"]) expect(await form.outcome(token)).toBe("403 provider_refused");
    expect(await form.outcome("c")).toBe("429 provider_rate_limit");
    expect(provider.calls.length - calls).toBe(2);
    expect((await form.call()).status).toBe(200);
  });
});

test("the settings name what is wrong with a provider, and hold on to its secret", async () => {
  const { problems } = await configure({ provider: "turnstile", secret_name: "hook" });
  expect(problems).toEqual([expect.stringMatching(/site_key/), expect.stringMatching(/bot_check/)]);
  await useProvider("hcaptcha");
  expect((await portico.api("DELETE", "/admin/secrets/captcha")).status).toBe(409);
});

test("with no provider, a public endpoint needs allow_public_without_check", async () => {
  const form = await publicForm({ open_reads: true });
  expect((await configure({ provider: "none" })).problems).toHaveLength(1);
  expect(await form.outcome()).toBe("503 bot_check_unavailable");
  expect((await form.call()).status).toBe(503);
  await expect(publicForm()).rejects.toThrow(/400.*allow_public_without_check/);

  await configure({ provider: "none", allow_public_without_check: true });
  expect(await form.outcome()).toBe("200");
  expect(await (await publicForm()).challenge()).toMatchObject({ provider: "none" });
});

async function webhook(options = {}, source = WHO) {
  const signature = { scheme: "stripe", secret_name: "hook" };
  const endpoint = await publicForm({ auth_mode: "signature", signature, ...options }, source);
  const signed = (body: any, { sent = body, age = 0, headers = {} } = {}) => {
    const time = Math.floor(clock.now() / 1000) - age;
    const hmac = createHmac("sha256", WEBHOOK_SECRET).update(`${time}.`).update(body);
    const signature = `t=${time},v1=${hmac.digest("hex")}`;
    const type = { "content-type": "application/json" };
    return { body: sent, headers: { "stripe-signature": signature, ...type, ...headers } };
  };
  return { ...endpoint, signed };
}

describe("signature", () => {
  test("admits the exact bytes that were signed, with no user and no caller limit", async () => {
    const hook = await webhook({ caller_rate_limit: 1, rate_limit: 4 });
    const outcome = (init?: RequestInit) => hook.outcome(undefined, init);
    expect(await outcome()).toBe("401 missing_signature");
    expect(await outcome(hook.signed('{"a":1}', { sent: '{"a": 1}' }))).toBe("401 wrong_signature");
    expect(await outcome(hook.signed("{}", { sent: "{" }))).toBe("401 wrong_signature");
    expect(await outcome(hook.signed("{}", { age: 310 }))).toBe("401 stale_signature");

    expect(await outcome(hook.signed('\uFEFF{ "a":\r\n1 }'))).toBe("200");
    const gzip = { headers: { "content-encoding": "gzip" } };
    expect(await outcome(hook.signed(gzipSync("{}"), gzip))).toBe("200");
    const caller = await (await hook.send(undefined, hook.signed("{}"))).json();
    expect(caller).toEqual({ user_id: null, email: null, auth_type: "signature" });
  });

  test("is 503 once its secret no longer allows webhooks", async () => {
    await storeSecret("changing", WEBHOOK_SECRET, "webhook");
    const hook = await webhook({ signature: { scheme: "stripe", secret_name: "changing" } });
    const { used_by } = await portico.ok("GET", "/admin/secrets/changing");
    expect(used_by).toEqual([{ kind: "webhook", name: hook.name }]);
    await storeSecret("changing", WEBHOOK_SECRET, "bot_check");
    expect(await hook.outcome(undefined, hook.signed("{}"))).toBe("503 signature_unavailable");
  });
});

test("planted secrets reach no response, log, audit row or table", async () => {
  await useProvider("turnstile");
  const failing = handler("fail(req['body'])");
  const [form, hook] = [await publicForm({}, failing), await webhook({}, failing)];
  const signed = hook.signed("{}");
  const token = provider.issueToken();
  const responses = [
    await form.fetchChallenge(),
    await form.send(token),
    await hook.send(undefined, signed),
    await hook.send(undefined, hook.signed("{}", { sent: "[]" })),
  ];
  const echo = JSON.stringify({ success: false, "error-codes": [`bad secret ${PROVIDER_SECRET}`] });
  provider.override = (response) => response.end(echo);
  responses.push(await form.send(provider.issueToken()));
  expect(responses.map((response) => response.status)).toEqual([200, 500, 500, 401, 503]);

  const seen: unknown[] = [await portico.ok("POST", `${SETTINGS}/verify`, { answer: "any" })];
  for (const response of responses) seen.push([...response.headers], await response.text());
  for (const { api } of [form, hook]) {
    seen.push(await portico.ok("POST", `${api}/console`, { target: "live", method: "POST" }));
    seen.push(await portico.ok("GET", `${api}/endpoint`));
    seen.push(await portico.ok("GET", `${api}/endpoint/refusals`));
  }
  for (const path of [SETTINGS, "/admin/secrets", "/admin/audit?limit=1000", "/portal/attention"]) {
    seen.push(await portico.ok("GET", path));
  }
  const everything = JSON.stringify([seen, portico.logs, await portico.dump()]);
  expect(everything).toContain("bad secret ***");
  const signature = signed.headers["stripe-signature"].split("v1=")[1];
  for (const planted of [PROVIDER_SECRET, WEBHOOK_SECRET, portico.adminKey, signature, token]) {
    for (const encoding of ["utf8", "hex", "base64url"] as const) {
      expect(everything.includes(Buffer.from(planted).toString(encoding)), planted).toBe(false);
    }
  }
});
