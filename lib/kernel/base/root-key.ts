import { hkdfSync, randomBytes } from "node:crypto";

export function generateRootSecret(): string {
  return randomBytes(32).toString("hex");
}

/** The deployment's one secret. Each purpose gets its own key from it, and none gets the root. */
export class RootKey {
  readonly #secret: string;

  constructor(secret: string) {
    this.#secret = secret;
  }

  /** 32 bytes. Stored data depends on `purpose`, so a purpose never changes its name. */
  derive(purpose: string): Buffer {
    return Buffer.from(hkdfSync("sha256", this.#secret, "portico", purpose, 32));
  }

  /** Tells one root key from another without giving either away. */
  get fingerprint(): string {
    return this.derive("fingerprint").toString("hex");
  }
}
