import { createHmac, generateKeyPairSync, sign as signWithKey } from "node:crypto";
import { describe, expect, test } from "vitest";
import { sign, signatureCheck } from "./signatures";

const SECRET = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw";
const BODY = '{"test": 2432232314}';
const TIME = 1614265330;

function deliveryOf(body: string, headers = {}) {
  return {
    baseUrl: "https://p.example",
    path: "/endpoints/a",
    query: "",
    headers,
    body: Buffer.from(body),
  };
}

function verdict(scheme: any, headers: any, { secret = SECRET, body = BODY, now = TIME } = {}) {
  try {
    const settings = typeof scheme === "string" ? { scheme } : scheme;
    signatureCheck(settings, [secret], headers)(deliveryOf(body, headers), now * 1000);
    return "accepted";
  } catch (refusal: any) {
    return refusal.reason;
  }
}

const hmac = (text: string, encoding: "hex" | "base64" = "hex") =>
  createHmac("sha256", SECRET).update(text).digest(encoding);

test("GitHub's published vector", () => {
  const digest = "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
  const vector = { secret: "It's a Secret to Everybody", body: "Hello, World!" };
  const check = (value: string) => verdict("github", { "x-hub-signature-256": value }, vector);
  expect(check(`sha256=${digest}`)).toBe("accepted");
  expect(check(`sha256=${digest.toUpperCase()}`)).toBe("accepted");
  for (const wrong of [digest, `sha256=${digest}00`, `sha256=${digest.slice(2)}`, "sha256=", ""]) {
    expect(check(wrong)).toBe("wrong_signature");
  }
});

describe("Standard Webhooks' published vector", () => {
  const signature = "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=";
  const headers = {
    "webhook-id": "msg_p5jXN8AQM9LWM0D4loKWxJek",
    "webhook-timestamp": String(TIME),
    "webhook-signature": signature,
  };

  test("is accepted alone or in a list, for its own id", () => {
    expect(verdict("standard", headers)).toBe("accepted");
    const list = `v1a,AAAA v1,BBBB ${signature}`;
    expect(verdict("standard", { ...headers, "webhook-signature": list })).toBe("accepted");
    expect(verdict("standard", { ...headers, "webhook-id": "msg_2" })).toBe("wrong_signature");
  });

  test("lasts 300 seconds either way", () => {
    const at = (offset: number) => verdict("standard", headers, { now: TIME + offset });
    expect([-301, -300, 300, 301].map(at)).toEqual([
      "stale_signature",
      "accepted",
      "accepted",
      "stale_signature",
    ]);
  });

  test("a whpk_ key takes v1a, and is no key for v1", () => {
    const { publicKey, privateKey } = generateKeyPairSync("ed25519");
    const raw = Buffer.from(publicKey.export({ format: "jwk" }).x!, "base64url");
    const signed = Buffer.from(`${headers["webhook-id"]}.${TIME}.${BODY}`);
    const check = (value: string) =>
      verdict(
        "standard",
        { ...headers, "webhook-signature": value },
        { secret: `whpk_${raw.toString("base64")}` },
      );
    expect(
      check(`${signature} v1a,${signWithKey(null, signed, privateKey).toString("base64")}`),
    ).toBe("accepted");
    expect(check(`v1,${createHmac("sha256", raw).update(signed).digest("base64")}`)).toBe(
      "wrong_signature",
    );
  });

  test("a secret that decodes to no key signs nothing", () => {
    expect(verdict("standard", headers, { secret: "whsec_" })).toBe("signature_unavailable");
  });
});

test("Stripe: any v1 may match, and only age counts", () => {
  const digest = hmac(`${TIME}.${BODY}`);
  const check = (value: string, now = TIME) =>
    verdict("stripe", { "stripe-signature": value }, { now });
  expect(check(`t=${TIME},v1=${"0".repeat(64)},v1=${digest},v0=abc`)).toBe("accepted");
  expect(check(`t=${TIME},v0=${digest}`)).toBe("wrong_signature");
  expect(check(`t=${TIME + 1},v1=${digest}`)).toBe("wrong_signature");
  expect(check(`t=${TIME},v1=${digest}`, TIME + 301)).toBe("stale_signature");
  expect(check(`t=${TIME},v1=${digest}`, TIME - 301)).toBe("accepted");
  expect(check(`t=never,v1=${hmac(`never.${BODY}`)}`)).toBe("wrong_signature");
});

test("Paddle: any h1 may match", () => {
  const header = `ts=${TIME};h1=${hmac(`${TIME}:${BODY}`)};h1=${"0".repeat(64)}`;
  expect(verdict("paddle", { "paddle-signature": header })).toBe("accepted");
});

test("Slack signs its timestamp header", () => {
  const signature = { "x-slack-signature": `v0=${hmac(`v0:${TIME}:${BODY}`)}` };
  const headers = { ...signature, "x-slack-request-timestamp": String(TIME) };
  expect(verdict("slack", headers)).toBe("accepted");
  expect(verdict("slack", headers, { now: TIME + 301 })).toBe("stale_signature");
  expect(verdict("slack", signature)).toBe("missing_signature");
});

const CUSTOM = { scheme: "hmac", header: "X-Shop-Hmac", encoding: "base64", prefix: "mac " };

test("hmac has the header, encoding and prefix that it is given", () => {
  expect(verdict(CUSTOM, { "x-shop-hmac": `mac ${hmac(BODY, "base64")}` })).toBe("accepted");
  expect(verdict(CUSTOM, { "x-shop-hmac": `mac ${hmac(BODY, "hex")}` })).toBe("wrong_signature");
  expect(verdict(CUSTOM, { "x-shop-hmac": hmac(BODY, "base64") })).toBe("wrong_signature");
});

test.each([
  ...["github", "stripe", "slack", "standard", "svix", "paddle", "zoom"].map((scheme) => ({
    scheme,
  })),
  CUSTOM,
])("what is signed for $scheme passes for that body and secret alone", (settings: any) => {
  const { headers } = sign(settings, SECRET, deliveryOf(BODY), TIME * 1000);
  expect(verdict(settings, headers)).toBe("accepted");
  expect(verdict(settings, headers, { body: `${BODY}\n` })).toBe("wrong_signature");
  expect(verdict(settings, headers, { secret: "whsec_b3RoZXI=" })).toBe("wrong_signature");
});
