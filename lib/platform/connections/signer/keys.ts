import { createPrivateKey, createSecretKey, type JsonWebKey, type KeyObject } from "node:crypto";
import { CompactSign } from "jose/jws/compact/sign";
import type { SettingsOf } from "../schemas";
import { SettingError } from "../setting-error";

type Signer = SettingsOf<"signer">;
export type Algorithm = Signer["algorithm"];

const SHORTEST_RSA_BITS = 2048;
const PEM = /-----BEGIN ((?:RSA |EC )?PRIVATE KEY)-----([\w\s+/=\\]+)-----END/;
const ENCODED = { base64: /^[\w+/-]+={0,2}$/, hex: /^(?:[\da-f]{2})+$/i };

const JOSE_NAMES: Record<Algorithm, string> = {
  "HMAC-SHA256": "HS256",
  RS256: "RS256",
  ES256: "ES256",
  Ed25519: "EdDSA",
};

/**
 * Reads a JWK, or the PEM key in a text such as a Google key file. A key that went through JSON or
 * a one-line field has lost its line breaks, so they are put back.
 */
export function readPrivateKey(text: string): KeyObject {
  const [, label, body] = PEM.exec(text) ?? [];
  try {
    if (!body)
      return createPrivateKey({ key: JSON.parse(text.trim()) as JsonWebKey, format: "jwk" });
    const base64 = body.replace(/\\[rn]|[\s\\]/g, "").replace(/.{64}(?=.)/g, "$&\n");
    return createPrivateKey(`-----BEGIN ${label}-----\n${base64}\n-----END ${label}-----\n`);
  } catch {
    const problem = text.includes("ENCRYPTED")
      ? "The key has a passphrase. Remove it with `openssl pkey`, and paste the key again."
      : "The key is not a private key. Paste all of it, from -----BEGIN PRIVATE KEY-----.";
    throw new SettingError("secret", problem);
  }
}

export function algorithmOf({ asymmetricKeyType, asymmetricKeyDetails }: KeyObject): Algorithm {
  const { modulusLength = 0, namedCurve } = asymmetricKeyDetails ?? {};
  if (asymmetricKeyType === "rsa" && modulusLength >= SHORTEST_RSA_BITS) return "RS256";
  if (namedCurve === "prime256v1") return "ES256";
  if (asymmetricKeyType === "ed25519") return "Ed25519";
  const kinds = `RSA of at least ${SHORTEST_RSA_BITS} bits, P-256 or Ed25519`;
  throw new SettingError("secret", `The key must be ${kinds}.`);
}

function readSharedKey(text: string, encoding: Signer["key_encoding"]): KeyObject {
  if (text.includes("-----BEGIN")) {
    throw new SettingError(
      "algorithm",
      "The key is a PEM key. Choose the algorithm that it is for.",
    );
  }
  if (encoding === "text") return createSecretKey(text, "utf8");
  if (ENCODED[encoding].test(text.trim())) return createSecretKey(text.trim(), encoding);
  throw new SettingError("key_encoding", `The key is not ${encoding}. Check the key's encoding.`);
}

export function readSigningKey({ algorithm, key_encoding }: Signer, text: string): KeyObject {
  if (algorithm === "HMAC-SHA256") return readSharedKey(text, key_encoding);
  const key = readPrivateKey(text);
  const fitting = algorithmOf(key);
  if (fitting === algorithm) return key;
  throw new SettingError(
    "algorithm",
    `The key is for ${fitting}. Change the algorithm or the key.`,
  );
}

/** `claims` is JSON text, so that a script's numbers keep their digits. */
export function signJwt(
  claims: string,
  header: Record<string, unknown>,
  algorithm: Algorithm,
  key: KeyObject,
): Promise<string> {
  return new CompactSign(Buffer.from(claims))
    .setProtectedHeader({ typ: "JWT", ...header, alg: JOSE_NAMES[algorithm] })
    .sign(key);
}
