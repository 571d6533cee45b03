import { createPrivateKey, X509Certificate } from "node:crypto";
import fs from "node:fs";
import { createSecureContext } from "node:tls";
import { messageOf, StartError } from "@/lib/kernel/base/errors";
import type { TlsFiles } from "@/lib/kernel/http/listener";
import type { Logger } from "@/lib/kernel/telemetry/logger";
import type { McpFlags } from "../flags";

const PEM_FILES = {
  cert: "a certificate in PEM form",
  key: "a private key in PEM form with no passphrase",
};

/** Each file is tried by itself, since OpenSSL's errors do not say which one is at fault. */
function readPem(part: keyof TlsFiles, file: string): Buffer {
  let pem: Buffer;
  try {
    pem = fs.readFileSync(file);
  } catch (error) {
    throw new StartError(`--tls-${part}: cannot read ${file} (${messageOf(error)}).`);
  }
  try {
    createSecureContext({ [part]: pem });
    return pem;
  } catch (error) {
    throw new StartError(
      `--tls-${part}: ${file} must be ${PEM_FILES[part]} (${messageOf(error)}).`,
    );
  }
}

function readPair(certFile: string, keyFile: string): TlsFiles {
  const [cert, key] = [readPem("cert", certFile), readPem("key", keyFile)];
  // OpenSSL takes a key of another algorithm than the certificate's, and then fails each handshake.
  if (new X509Certificate(cert).checkPrivateKey(createPrivateKey(key))) return { cert, key };
  throw new StartError(`--tls-key: ${keyFile} is not the key of the certificate ${certFile}.`);
}

/** What to serve HTTPS with, if a flag asks for it. Files win over `--tls-generate`. */
export async function resolveTls(
  { tlsCert, tlsKey, tlsGenerate }: McpFlags,
  host: string | undefined,
  log: Logger,
): Promise<TlsFiles | undefined> {
  if (tlsCert && tlsKey) return readPair(tlsCert, tlsKey);
  if (tlsCert) throw new StartError("--tls-cert needs --tls-key as well.");
  if (tlsKey) throw new StartError("--tls-key needs --tls-cert as well.");
  if (!tlsGenerate) return undefined;
  const { selfSignedCertificate } = await import("./self-signed");
  const tls = await selfSignedCertificate(host);
  const { fingerprint256 } = new X509Certificate(tls.cert);
  log.info(`Made a self-signed certificate, with the SHA-256 fingerprint ${fingerprint256}`);
  return tls;
}
