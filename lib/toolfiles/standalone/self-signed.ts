// The certificate library needs this polyfill to be there when it loads.
import "reflect-metadata";
import { KeyObject } from "node:crypto";
import { isIP } from "node:net";
import * as x509 from "@peculiar/x509";
import type { TlsFiles } from "@/lib/kernel/http/listener";

const DAY_MS = 86_400_000;
/** Apple's systems refuse a server certificate that lasts longer, even one that is trusted. */
const LIFETIME_DAYS = 825;
const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const LOOPBACK = ["localhost", "127.0.0.1", "::1"];
const EVERY_INTERFACE = ["0.0.0.0", "::"];

/** A new key and its certificate, for loopback and for the host that is listened on. */
export async function selfSignedCertificate(host: string | undefined): Promise<TlsFiles> {
  const names = new Set(LOOPBACK);
  if (host && !EVERY_INTERFACE.includes(host)) names.add(host);
  const keys = await crypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);
  // A client's clock may be behind.
  const start = Date.now() - DAY_MS;
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    name: "CN=localhost, O=Portico",
    notBefore: new Date(start),
    notAfter: new Date(start + LIFETIME_DAYS * DAY_MS),
    keys,
    signingAlgorithm: ALGORITHM,
    extensions: [
      new x509.BasicConstraintsExtension(false),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
      new x509.SubjectAlternativeNameExtension(
        [...names].map((value): x509.JsonGeneralName => ({
          type: isIP(value) ? x509.IP : x509.DNS,
          value,
        })),
      ),
    ],
  });
  const key = KeyObject.from(keys.privateKey).export({ type: "pkcs8", format: "pem" });
  return { cert: Buffer.from(certificate.toString("pem")), key: Buffer.from(key) };
}
