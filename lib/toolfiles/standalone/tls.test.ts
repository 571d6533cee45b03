import { generateKeyPairSync, X509Certificate } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import tls from "node:tls";
import { Agent, fetch } from "undici";
import { expect, test } from "vitest";
import { makeCertificates } from "@/lib/testing/certificates";
import { textOf } from "@/lib/testing/mcp-client";
import { launchHttp, makeFolder, pipeThrough, toolCall, toolFile } from "../testing/launch";

const { ca, cert, key } = makeCertificates();
const cwd = makeFolder({
  "cert.pem": cert,
  "key.pem": key,
  "other.pem": generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }),
  "tools/hello.py": toolFile("hello", '"hello"'),
});
const TOOLS = ["--mcp-tools", "tools"];

/** Calls the tool as a client that trusts `ca` alone, and checks the server's name. */
async function callTrusting(ca: string, url: string) {
  const dispatcher = new Agent({ connect: { ca } });
  const response = await fetch(`${url}/mcp`, {
    dispatcher,
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(toolCall(1, "hello")),
  });
  const { result } = (await response.json()) as any;
  await dispatcher.close();
  return textOf(result);
}

test("--tls-cert and --tls-key serve HTTPS, and win over --tls-generate", async () => {
  const flags = ["--tls-cert", "cert.pem", "--tls-key", "key.pem", "--tls-generate"];
  const { url } = await launchHttp([...TOOLS, ...flags], { cwd });
  expect(await callTrusting(ca, url.replace("127.0.0.1", "localhost"))).toBe("hello");
});

test("--tls-generate serves HTTPS with the certificate that it logs, and saves none", async () => {
  const before = fs.readdirSync(cwd);
  const { url, output, child } = await launchHttp([...TOOLS, "--tls-generate"], { cwd });
  const port = Number(new URL(url).port);
  const socket = tls.connect({ host: "127.0.0.1", port, rejectUnauthorized: false });
  await once(socket, "secureConnect");
  const made = new X509Certificate(socket.getPeerCertificate().raw);
  socket.destroy();

  expect(made.subjectAltName).toBe(
    "DNS:localhost, IP Address:127.0.0.1, IP Address:0:0:0:0:0:0:0:1",
  );
  expect(output.stderr).toContain(made.fingerprint256);
  expect(await callTrusting(made.toString(), url)).toBe("hello");
  child.kill();
  expect(await once(child, "close")).toEqual([0, null]);
  expect(fs.readdirSync(cwd)).toEqual(before);
});

test.each([
  ["true", "https:"],
  ["false", "http:"],
])("SCRIPTLING_TLS_GENERATE=%s serves %s", async (value, protocol) => {
  const { url } = await launchHttp(TOOLS, { cwd, env: { SCRIPTLING_TLS_GENERATE: value } });
  expect(new URL(url).protocol).toBe(protocol);
});

test.each([
  ["--tls-cert cert.pem", "--tls-cert needs --tls-key"],
  ["--tls-key key.pem --tls-generate", "--tls-key needs --tls-cert"],
  ["--tls-cert cert.pem --tls-key absent.pem", "--tls-key: cannot read absent.pem"],
  ["--tls-cert key.pem --tls-key cert.pem", "--tls-cert: key.pem must be a certificate"],
  ["--tls-cert cert.pem --tls-key other.pem", "--tls-key: other.pem is not the key of"],
])("%s stops the start with one line", async (flags, line) => {
  const args = ["--server", "127.0.0.1:0", ...TOOLS, ...flags.split(" ")];
  const { code, stderr } = await pipeThrough(args, [], { cwd });
  expect([code, stderr]).toEqual([1, expect.stringMatching(`^portico: ${line}.*\n$`)]);
});
