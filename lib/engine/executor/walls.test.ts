import { execFile } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { build } from "esbuild";
import { afterAll, beforeAll, expect, it } from "vitest";
import { childEntry } from "@/lib/kernel/base/paths";

/** `.ci/run` names a Node of each supported line here. */
const OTHER_NODES = process.env.PORTICO_TEST_NODES?.split(path.delimiter) ?? [];

// The data directory is inside the checkout, as it is by default.
const checkout = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "portico walls-")));
const targets = {
  checkout,
  key: path.join(checkout, ".portico/secret.key"),
  socket: path.join(checkout, ".portico/socket"),
  port: 0,
};
const [onSocket, onPort] = [net.createServer(), net.createServer()];

/** It uses each package that a child loads only when it is needed. */
const source = `
import datetime, decimal, hashlib, html, re, zoneinfo
[
    re.sub("a+", "-", "baab"),
    html.unescape("&eacute;"),
    len(hashlib.pbkdf2_hmac("sha1", b"", b"", 9000)),
    datetime.datetime(2026, 7, 1, tzinfo=zoneinfo.ZoneInfo("Europe/Paris")).tzname(),
    str(decimal.Decimal(2).ln())[:6],
]
`;

beforeAll(async () => {
  fs.mkdirSync(path.dirname(targets.key));
  fs.writeFileSync(targets.key, "the test's own key");
  fs.writeFileSync(path.join(checkout, ".env"), "PORTICO_SECRET_KEY=the test's own key");
  fs.writeFileSync(path.join(checkout, "package.json"), '{"type": "module"}');
  await once(onSocket.listen(targets.socket), "listening");
  await once(onPort.listen(0, "127.0.0.1"), "listening");
  targets.port = (onPort.address() as net.AddressInfo).port;
  await build({
    entryPoints: ["intruder", "walled-parent"].map((it) => `${import.meta.dirname}/testing/${it}`),
    outdir: path.join(checkout, "dist"),
    bundle: true,
    platform: "node",
    format: "esm",
  });
});

afterAll(() => {
  onSocket.close();
  onPort.close();
  fs.rmSync(checkout, { recursive: true });
});

it.each([process.execPath, ...OTHER_NODES])(
  "walls in plain JavaScript under %s",
  async (node) => {
    const settings = JSON.stringify({ targets, scriptEntry: childEntry("script"), source });
    const parent = path.join(checkout, "dist/walled-parent.js");
    const { stdout } = await promisify(execFile)(node, [parent, settings], { cwd: checkout });
    const { whyNoNamespaces, walled, bare, script } = JSON.parse(stdout);

    // With no walls every attempt works, so none fails for a reason of its own.
    expect(bare.managed).toHaveLength(9);
    expect(script).toEqual(["b-b", "é", 20, "CEST", "0.6931"]);
    if (process.env.CI && process.platform === "linux") expect(whyNoNamespaces).toBeUndefined();
    const stillOpen = whyNoNamespaces ? ["reach the socket", "reach the port"] : [];
    expect(walled).toMatchObject({ isOwnChild: true, isReniced: true });
    expect(walled.managed.filter((it) => !stillOpen.includes(it))).toEqual(["read its own code"]);
    if (!whyNoNamespaces) expect([bare.seesKey, walled.seesKey]).toEqual([true, false]);
  },
  120_000,
);
