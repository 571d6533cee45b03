import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

/** A private authority, and a certificate from it for `localhost` alone. Needs `openssl`. */
export function makeCertificates(): { ca: string; key: string; cert: string } {
  const cwd = fs.mkdtempSync(path.join(os.tmpdir(), "portico-ca-"));
  const issue = (name: string, ...options: string[]) => {
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"];
    const files = ["-keyout", `${name}.key`, "-out", `${name}.pem`, "-subj", `/CN=${name}`];
    execFileSync("openssl", ["req", "-x509", ...key, ...files, ...options], { cwd, stdio: "pipe" });
  };
  const read = (name: string) => fs.readFileSync(path.join(cwd, name), "utf8");
  try {
    issue("ca");
    issue(
      "localhost",
      "-CA",
      "ca.pem",
      "-CAkey",
      "ca.key",
      "-addext",
      "subjectAltName=DNS:localhost",
    );
    return { ca: read("ca.pem"), key: read("localhost.key"), cert: read("localhost.pem") };
  } finally {
    fs.rmSync(cwd, { recursive: true });
  }
}
