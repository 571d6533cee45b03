import { createHmac, type KeyObject, sign } from "node:crypto";
import { promisify } from "node:util";
import type { SignerDriver } from "../driver";
import type { SettingsOf } from "../schemas";
import { SettingError } from "../setting-error";
import { readSigningKey, signJwt } from "./keys";

const signOffThread = promisify(sign);

/** Signs with a stored key, which never leaves the server's process. */
export class Signer implements SignerDriver {
  readonly family = "signer";
  private parsed: KeyObject | undefined;

  constructor(
    private readonly settings: SettingsOf<"signer">,
    private readonly secret: string | undefined,
  ) {}

  async sign(data: Uint8Array): Promise<Buffer> {
    const { algorithm } = this.settings;
    const key = this.key();
    if (algorithm === "HMAC-SHA256") return createHmac("sha256", key).update(data).digest();
    // ES256 is the two numbers side by side, where OpenSSL would write DER.
    const options = { key, dsaEncoding: "ieee-p1363" } as const;
    return signOffThread(algorithm === "Ed25519" ? null : "sha256", data, options);
  }

  async jwt(claims: string, header: Record<string, unknown>): Promise<string> {
    const { algorithm, key_id } = this.settings;
    return signJwt(claims, { kid: key_id ?? undefined, ...header }, algorithm, this.key());
  }

  async test(): Promise<string> {
    await this.sign(Buffer.from("test"));
    return `The key signs with ${this.settings.algorithm}. Nothing was sent.`;
  }

  close(): void {}

  private key(): KeyObject {
    if (this.secret === undefined) throw new SettingError("secret", "Enter the key.");
    return (this.parsed ??= readSigningKey(this.settings, this.secret));
  }
}
