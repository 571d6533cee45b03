import { createHash, createHmac, randomFillSync, timingSafeEqual } from "node:crypto";
import { Refusal } from "@/lib/scripts/activity/refusal";

// A challenge is these fields in base64url. Its 64 characters fill one block of SHA-256, so a
// solver hashes that block once and then one more for each counter.
const DIFFICULTY_AT = 12; // After the random bytes that make it unique.
const EXPIRY_AT = 13;
const ENDPOINT_AT = 19;
const SIGNATURE_AT = 28;
const CHALLENGE_BYTES = 48;
const EXPIRY_BYTES = ENDPOINT_AT - EXPIRY_AT;

const ANSWER = /^([\w-]{64}):\d{1,20}$/;

interface Terms {
  endpoint: string;
  difficulty: number;
  expiresAt: number;
}

function endpointTag(endpoint: string): Buffer {
  const digest = createHash("sha256").update(endpoint).digest();
  return digest.subarray(0, SIGNATURE_AT - ENDPOINT_AT);
}

function signatureOf(key: Buffer, challenge: Buffer): Buffer {
  const digest = createHmac("sha256", key).update(challenge.subarray(0, SIGNATURE_AT)).digest();
  return digest.subarray(0, CHALLENGE_BYTES - SIGNATURE_AT);
}

export function issueChallenge(key: Buffer, { endpoint, difficulty, expiresAt }: Terms): string {
  const bytes = randomFillSync(Buffer.alloc(CHALLENGE_BYTES), 0, DIFFICULTY_AT);
  bytes.writeUInt8(difficulty, DIFFICULTY_AT);
  bytes.writeUIntBE(expiresAt, EXPIRY_AT, EXPIRY_BYTES);
  bytes.set(endpointTag(endpoint), ENDPOINT_AT);
  bytes.set(signatureOf(key, bytes), SIGNATURE_AT);
  return bytes.toString("base64url");
}

/** Checks all that needs no storage. The challenge is what gets used up, whatever its counter. */
export function checkAnswer(
  key: Buffer,
  endpoint: string,
  answer: string,
  now: number,
): { challenge: string; expiresAt: number } {
  const challenge = ANSWER.exec(answer)?.[1];
  if (!challenge) throw new Refusal("altered_answer", "The answer is not <challenge>:<counter>.");
  const bytes = Buffer.from(challenge, "base64url");
  if (!timingSafeEqual(bytes.subarray(SIGNATURE_AT), signatureOf(key, bytes))) {
    throw new Refusal("altered_answer", "The challenge was altered, or was not issued here.");
  }
  if (!bytes.subarray(ENDPOINT_AT, SIGNATURE_AT).equals(endpointTag(endpoint))) {
    throw new Refusal("other_endpoint_answer", "The challenge was issued for another endpoint.");
  }
  const expiresAt = bytes.readUIntBE(EXPIRY_AT, EXPIRY_BYTES);
  if (now >= expiresAt) {
    const late = Math.ceil((now - expiresAt) / 1000);
    throw new Refusal("expired_answer", `The challenge expired ${late} s earlier.`);
  }
  const asked = bytes.readUInt8(DIFFICULTY_AT);
  const found = Math.clz32(createHash("sha256").update(answer).digest().readUInt32BE());
  if (found < asked) {
    throw new Refusal("too_easy_answer", `The hash has ${found} leading zero bits, not ${asked}.`);
  }
  return { challenge, expiresAt };
}
