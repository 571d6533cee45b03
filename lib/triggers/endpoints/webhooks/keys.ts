import { createHmac, createPublicKey, type KeyObject, timingSafeEqual, verify } from "node:crypto";
import { sameToken } from "@/lib/access/identity/sessions";
import { decodeHeader, encodeHeader } from "@/lib/kernel/http/header-text";
import { Refusal } from "@/lib/scripts/activity/refusal";

/** Each signature that a public key checks costs a pass over the body, and anyone can send many. */
const MAX_PUBLIC_KEY_CHECKS = 4;

type Encoding = "hex" | "base64";

/** The pieces of what is signed, in order. */
export type Message = readonly (string | Uint8Array)[];

/** A stored secret, read as one sender means it. */
export interface Key {
  /** Whether any of the signatures is right for the message. */
  accepts(signatures: string[], message: Message): boolean;
  /** A public key has none. */
  sign?(message: Message): string;
}

function unusable(expected: string): Refusal {
  return new Refusal("signature_unavailable", `The secret does not hold ${expected}.`);
}

export function hmacKey(
  secret: string | Buffer,
  encoding: Encoding,
  hash = "sha256",
): Required<Key> {
  // Anyone could sign with an empty key.
  if (secret.length === 0) throw unusable("a key");
  function sign(message: Message): string {
    const hmac = createHmac(hash, secret);
    for (const piece of message) hmac.update(piece);
    return hmac.digest(encoding);
  }
  return {
    sign,
    accepts(signatures, message) {
      const expected = Buffer.from(sign(message));
      return signatures.some((signature) => {
        const sent = Buffer.from(encoding === "hex" ? signature.toLowerCase() : signature);
        return sent.length === expected.length && timingSafeEqual(sent, expected);
      });
    },
  };
}

/** For a sender that signs nothing, and sends the secret itself. */
export function tokenKey(secret: string): Key {
  return {
    accepts: (tokens) => tokens.some((token) => sameToken(decodeHeader(token), secret)),
    sign: () => encodeHeader(secret),
  };
}

function publicKey(key: KeyObject, hash: string | null, encoding: Encoding): Key {
  return {
    accepts(signatures, message) {
      const data = Buffer.concat(message.map((piece) => Buffer.from(piece)));
      return signatures
        .slice(0, MAX_PUBLIC_KEY_CHECKS)
        .some((signature) => verify(hash, data, key, Buffer.from(signature, encoding)));
    },
  };
}

function readPublicKey(key: Parameters<typeof createPublicKey>[0]): KeyObject | undefined {
  try {
    return createPublicKey(key);
  } catch {
    return undefined;
  }
}

/** The key and its signatures have the same encoding. */
export function ed25519Key(secret: string, encoding: Encoding): Key {
  const x = Buffer.from(secret.trim(), encoding).toString("base64url");
  const key = readPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x } });
  if (!key) throw unusable(`an Ed25519 public key in ${encoding}`);
  return publicKey(key, null, encoding);
}

/** Takes the key as base64 DER, with or without PEM's first and last lines. */
export function ecdsaKey(secret: string): Key {
  const der = Buffer.from(secret.replaceAll(/-----[A-Z ]+-----/g, ""), "base64");
  const key = readPublicKey({ format: "der", type: "spki", key: der });
  if (key?.asymmetricKeyType !== "ec") throw unusable("an ECDSA public key in base64");
  return publicKey(key, "sha256", "base64");
}
