import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import type { RootKey } from "@/lib/kernel/base/root-key";
import type { Transaction } from "@/lib/kernel/db/database";

const CIPHER = "aes-256-gcm";
const KEY_PURPOSE = "stored-secrets";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
/** Each draw of random bytes has a fixed cost, far above that of one nonce. */
const NONCES_AT_ONCE = 256;

let unusedNonces = Buffer.alloc(0);

function nextNonce(): Buffer {
  if (unusedNonces.length === 0) unusedNonces = randomBytes(NONCE_BYTES * NONCES_AT_ONCE);
  const nonce = unusedNonces.subarray(0, NONCE_BYTES);
  unusedNonces = unusedNonces.subarray(NONCE_BYTES);
  return nonce;
}

/** The name is authenticated too, so a value copied to another row does not open. */
export function encrypt(key: Buffer, name: string, plain: Uint8Array): Uint8Array<ArrayBuffer> {
  const nonce = nextNonce();
  const cipher = createCipheriv(CIPHER, key, nonce);
  cipher.setAAD(Buffer.from(name));
  const ciphertext = [cipher.update(plain), cipher.final()];
  return Buffer.concat([nonce, cipher.getAuthTag(), ...ciphertext]);
}

export function decrypt(key: Buffer, name: string, sealed: Uint8Array): Buffer {
  const decipher = createDecipheriv(CIPHER, key, sealed.subarray(0, NONCE_BYTES));
  decipher.setAAD(Buffer.from(name));
  decipher.setAuthTag(sealed.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
  const ciphertext = sealed.subarray(NONCE_BYTES + TAG_BYTES);
  return Buffer.concat([decipher.update(ciphertext), decipher.final()]);
}

export function seal(rootKey: RootKey, name: string, value: string): Uint8Array<ArrayBuffer> {
  return encrypt(rootKey.derive(KEY_PURPOSE), name, Buffer.from(value));
}

export function unseal(rootKey: RootKey, name: string, sealed: Uint8Array): string {
  return decrypt(rootKey.derive(KEY_PURPOSE), name, sealed).toString();
}

/** Encrypts every stored secret under a new root key, and tells how many there were. */
export async function resealSecrets(tx: Transaction, from: RootKey, to: RootKey): Promise<number> {
  const rows = await tx.secret.findMany();
  for (const { name, sealedValue, sealedPrevious, updatedAt } of rows) {
    const reseal = (sealed: Uint8Array): Uint8Array<ArrayBuffer> =>
      seal(to, name, unseal(from, name, sealed));
    const data = {
      sealedValue: reseal(sealedValue),
      sealedPrevious: sealedPrevious && reseal(sealedPrevious),
      updatedAt,
    };
    await tx.secret.update({ where: { name }, data });
  }
  return rows.length;
}
