import { randomBytes, scrypt, timingSafeEqual } from "node:crypto";
import { PorticoError } from "@/lib/kernel/base/errors";

interface Cost {
  N: number;
  r: number;
  p: number;
}

/** One of OWASP's settings for scrypt: 32 MiB, three passes. */
const COST: Cost = { N: 2 ** 15, r: 8, p: 3 };
const HASH_BYTES = 32;
const MAX_WAITING = 32;

let lastInLine: Promise<unknown> = Promise.resolve();
let waiting = 0;

/** Throws when so many hashes wait that another would take seconds. Strangers cannot fill the line. */
export function requireHashingRoom(known: boolean): void {
  if (waiting < MAX_WAITING * (known ? 2 : 1)) return;
  const message = "Too many passwords are being checked. Try again in a moment.";
  throw new PorticoError("unavailable", message, { retryAfterSeconds: 5 });
}

/** One at a time, so that a flood of sign-ins leaves Node's thread pool and the other cores free. */
function derive(password: string, salt: Buffer, cost: Cost): Promise<Buffer> {
  const run = (): Promise<Buffer> =>
    new Promise((resolve, reject) => {
      const options = { ...cost, maxmem: 256 * cost.N * cost.r };
      // Keyboards differ in how they compose an accented letter.
      scrypt(password.normalize("NFKC"), salt, HASH_BYTES, options, (error, key) =>
        error ? reject(error) : resolve(key),
      );
    });
  waiting += 1;
  const derived = lastInLine.then(run, run).finally(() => (waiting -= 1));
  lastInLine = derived;
  return derived;
}

export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(16);
  const key = await derive(password, salt, COST);
  const { N, r, p } = COST;
  return ["scrypt", N, r, p, salt.toString("base64"), key.toString("base64")].join("$");
}

/** With no stored hash it takes as long as with one, so the time does not tell who has an account. */
export async function verifyPassword(password: string, stored: string | null): Promise<boolean> {
  if (stored === null) return hashPassword(password).then(() => false);
  const [, N, r, p, salt = "", expected = ""] = stored.split("$");
  const cost = { N: Number(N), r: Number(r), p: Number(p) };
  const key = await derive(password, Buffer.from(salt, "base64"), cost);
  return timingSafeEqual(key, Buffer.from(expected, "base64"));
}
