import { generateKeyPairSync, verify } from "node:crypto";
import { jwtVerify } from "jose";
import { afterAll, expect, test } from "vitest";
import { startPortico } from "@/lib/testing/portico";
import { createScript } from "@/lib/testing/scripts";
import { actorWith, addConnection, toolCaller } from "@/lib/testing/tools";

const portico = await startPortico();
const call = toolCaller(portico);
const connect = (settings: object, key?: string) =>
  addConnection(portico, "key", { kind: "signer", ...settings }, key);
const sign = (data: unknown, args = {}, context = {}) =>
  call("sign_data", { connection: "key", data, ...args }, context);
const jwt = (claims: object, headers?: object) =>
  call("sign_jwt", { connection: "key", claims, headers });

const KEYS = {
  RS256: generateKeyPairSync("rsa", { modulusLength: 2048 }),
  ES256: generateKeyPairSync("ec", { namedCurve: "P-256" }),
  Ed25519: generateKeyPairSync("ed25519"),
};
const pemOf = ({ privateKey }: any, options = {}): string =>
  privateKey.export({ type: "pkcs8", format: "pem", ...options });

// The second test case of RFC 4231.
const MESSAGE = "what do ya want for nothing?";
const DIGEST = "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843";

test.each([
  ["text", "Jefe"],
  ["base64", "SmVmZQ=="],
  ["hex", "4A656665"],
])("an HMAC key may be written as %s", async (key_encoding, key) => {
  await connect({ key_encoding }, key);
  expect(await sign(MESSAGE)).toBe(DIGEST);
  const base64 = Buffer.from(DIGEST, "hex").toString("base64");
  expect(await sign(Buffer.from(MESSAGE), { encoding: "base64" })).toBe(base64);
  expect((await jwtVerify(await jwt({ sub: "é" }), Buffer.from("Jefe"))).payload).toEqual({
    sub: "é",
  });
});

test.each([
  ["RS256", "RS256", "sha256"],
  ["ES256", "ES256", "sha256"],
  ["Ed25519", "EdDSA", null],
] as const)(
  "%s signs data and tokens that its public key verifies",
  async (algorithm, alg, hash) => {
    const { publicKey: key } = KEYS[algorithm];
    await connect({ algorithm, key_id: "k1" }, pemOf(KEYS[algorithm]));
    const signature = Buffer.from(await sign("Köln"), "hex");
    expect(verify(hash, Buffer.from("Köln"), { key, dsaEncoding: "ieee-p1363" }, signature)).toBe(
      true,
    );
    const token = await jwt({ id: 9007199254740993n }, { nonce: "n" });
    expect((await jwtVerify(token, key)).protectedHeader).toEqual({
      alg,
      typ: "JWT",
      kid: "k1",
      nonce: "n",
    });
    expect(Buffer.from(token.split(".")[1], "base64url").toString()).toBe(
      '{"id":9007199254740993}',
    );
  },
);

test("a key signs the same in each form that people paste", async () => {
  const pem = pemOf(KEYS.RS256);
  const signatures = new Set<string>();
  for (const key of [
    pem,
    `\ufeff${pem.replaceAll("\n", "\r\n")}`,
    pem.replaceAll("\n", ""),
    pem.replaceAll("\n", " "),
    pem.replaceAll("\n", "\\n"),
    pemOf(KEYS.RS256, { type: "pkcs1" }),
    JSON.stringify({ type: "service_account", private_key: pem }),
    JSON.stringify(KEYS.RS256.privateKey.export({ format: "jwk" })),
  ]) {
    await connect({ algorithm: "RS256" }, key);
    signatures.add(await sign("a"));
  }
  expect(signatures.size).toBe(1);
});

test("a key that cannot sign fails the test at the field to change", async () => {
  const rsa = { algorithm: "RS256" };
  const locked = pemOf(KEYS.RS256, { cipher: "aes-128-cbc", passphrase: "p" });
  const publicKey = KEYS.RS256.publicKey.export({ type: "spki", format: "pem" }) as string;
  const short = pemOf(generateKeyPairSync("rsa", { modulusLength: 1024 }));
  for (const [settings, key, field, words] of [
    [rsa, undefined, "secret", "Enter the key"],
    [rsa, publicKey, "secret", "not a private key"],
    [rsa, locked, "secret", "passphrase"],
    [rsa, short, "secret", "2048"],
    [rsa, pemOf(KEYS.ES256), "algorithm", "ES256"],
    [{}, pemOf(KEYS.ES256), "algorithm", "PEM"],
    [{ key_encoding: "hex" }, "planted-key-77", "key_encoding", "not hex"],
  ] as const) {
    await connect(settings, key);
    const outcome = await portico.ok("POST", "/admin/connections/key/test");
    expect(outcome).toMatchObject({ ok: false, field, message: expect.stringContaining(words) });
    await expect(sign("a")).rejects.toThrow(words);
  }
});

test("signing is gated and bounded", async () => {
  await connect({}, "planted-key-77");
  await expect(sign("a", {}, { actor: actorWith(["author"]) })).rejects.toMatchObject({
    code: "forbidden",
  });
  expect(await sign("a", {}, { readOnly: true })).toHaveLength(64);
  const agent = { origin: "mcp", policy: { readOnly: true, mutationAllowlist: null } };
  await expect(sign("a", {}, agent)).rejects.toThrow("read-only");
  await expect(sign({ a: 1 })).rejects.toThrow("string or bytes");
  await expect(sign(Buffer.alloc(11 * 2 ** 20))).rejects.toThrow("10 MiB");
  await expect(jwt({ a: "a".repeat(70_000) })).rejects.toThrow("64 KiB");
  await expect(jwt({}, { alg: "none" })).rejects.toThrow("not the script's");
  await expect(call("http_request", { connection: "key" })).rejects.toThrow(
    "not an HTTP connection",
  );
});

test("a draft signs without allow_writes, and replays without the key", async () => {
  await connect({}, "Jefe");
  const source = `def main():\n    platform.result([platform.sign("key", "${MESSAGE}"), platform.jwt("key", {"at": platform.now()})])\n`;
  const { id } = await createScript(portico, "");
  const { result, run_id } = await portico.ok("POST", `/portal/scripts/${id}/dry-run`, { source });
  expect(result).toEqual([DIGEST, expect.stringMatching(/^eyJ/)]);
  await portico.ok("DELETE", "/admin/connections/key");
  const replay = `def test_it():\n    testing.replay("${run_id}")\n    main()\n    assert.eq(testing.outputs().result[0], "${DIGEST}")\n`;
  const { tests } = await portico.ok("POST", `/portal/scripts/${id}/test`, {
    source: source + replay,
  });
  expect(tests).toMatchObject([{ passed: true }]);
});

afterAll(async () => {
  await portico.services.identity.audit.flush();
  const dump = await portico.dump();
  expect(dump.audit_events!.join()).toMatch(/sign_data.*sign_jwt|sign_jwt.*sign_data/);
  expect(JSON.stringify([dump, portico.logs])).not.toMatch(
    /planted|PRIVATE KEY-----(\\n)?MI|what do ya/,
  );
});
