import { once } from "node:events";
import https from "node:https";
import type { AddressInfo } from "node:net";
import { afterAll, expect, test } from "vitest";
import { systemClock } from "@/lib/kernel/base/clock";
import type { Database } from "@/lib/kernel/db/database";
import { makeCertificates } from "@/lib/testing/certificates";
import { Clients, documentUrl } from "./clients";
import { fetchDocument } from "./fetch-document";
import { isPublicAddress } from "./public-address";

const { ca, key, cert } = makeCertificates();

let connections = 0;
const mock = https.createServer({ key, cert }, ({ url }, response) => {
  const document = {
    client_id: base + url,
    client_name: "Hosted\u202e app",
    redirect_uris: ["https://app.example/back"],
  };
  if (url === "/moved") return void response.writeHead(302, { location: "/good" }).end();
  const change = {
    "/large": { padding: "x".repeat(40_000) },
    "/impostor": { client_id: `${base}/good` },
    "/secret": { token_endpoint_auth_method: "client_secret_basic" },
    "/script": { redirect_uris: ["javascript:alert(1)"] },
  }[url!];
  response.end(JSON.stringify({ ...document, ...change }));
});
mock.on("connection", () => connections++);
await once(mock.listen(0, "127.0.0.1"), "listening");
const { port } = mock.address() as AddressInfo;
const base = `https://localhost:${port}`;
afterAll(() => void mock.close());

const loopback = { mayConnect: (address: string) => address === "127.0.0.1" || address === "::1" };
/** A client with a document is never looked for in the database. */
const clients = new Clients({} as Database, systemClock, (url) =>
  fetchDocument(url, { ...loopback, ca }),
);

test.each(["localhost", "127.0.0.1", "2130706433", "[::ffff:127.0.0.1]"])(
  "no connection is opened to %s",
  async (host) => {
    const before = connections;
    await expect(fetchDocument(new URL(`https://${host}:${port}/good`))).rejects.toThrow(
      "not a public address",
    );
    expect(connections).toBe(before);
  },
);

test("a good document describes the client, and is fetched once", async () => {
  const before = connections;
  const client = {
    id: `${base}/good`,
    name: "Hosted app",
    redirectUris: ["https://app.example/back"],
  };
  expect([await clients.find(client.id), await clients.find(client.id)]).toEqual([client, client]);
  expect(connections).toBe(before + 1);
});

test.each([
  ["/moved", "answered 302"],
  ["/large", "larger than"],
  ["/impostor", "not its own address"],
  ["/secret", 'auth method "none"'],
  ["/script", "redirect_uris.0"],
])("the document at %s is refused", async (path, reason) => {
  await expect(clients.find(base + path)).rejects.toThrow(reason);
});

test("a certificate that nobody vouches for is refused", async () => {
  await expect(fetchDocument(new URL(`${base}/good`), loopback)).rejects.toThrow("certificate");
});

test.each([
  "http://app.example/client.json",
  "https://app.example/",
  "https://app.example/a/../client.json",
  "https://user@app.example/client.json",
  "https://app.example/client.json#",
])("%s is not the address of a document", (clientId) => {
  expect(documentUrl(clientId)).toBeUndefined();
});

test("addresses are told apart without any connection", () => {
  const special = [
    "0.0.0.0",
    "10.1.2.3",
    "100.64.0.1",
    "127.0.0.1",
    "169.254.1.1",
    "172.31.255.255",
    "192.168.0.1",
    "198.18.0.1",
    "224.0.0.1",
    "255.255.255.255",
    "::",
    "::1",
    "fd00::1",
    "fe80::1",
    "ff02::1",
    "::ffff:10.0.0.1",
    "64:ff9b::a00:1",
    "2002:a00:1::",
    "2001::1",
    "name",
  ];
  const open = ["11.0.0.1", "172.32.0.1", "100.128.0.1", "223.255.255.1", "2a00::1"];
  expect([...special, ...open].filter(isPublicAddress)).toEqual(open);
});
