import { createHash } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { postRpc, textOf } from "@/lib/testing/mcp-client";
import {
  launchHttp,
  launchStdio,
  makeFolder,
  pipeThrough,
  toolCall,
  toolFile,
} from "../testing/launch";
import { zipOf } from "../testing/zip";

const APP = {
  "manifest.toml": 'serve = ["mcp", "http"]',
  "tools/price.py": `from rates.vat import RATE\n${toolFile("price", "100 + RATE")}`,
  "webroot/café.txt": "Open",
};
const wrapped = Object.entries(APP).map(([name, text]) => [`My shop/${name}`, text]);
const rates = zipOf({ "manifest.toml": 'name = "rates"', "lib\\rates\\vat.py": "RATE = 20" });

const cwd = makeFolder({
  "shop.zip": zipOf(APP),
  "rates.zip": rates,
  "finder.zip": zipOf({
    "My shop/": "",
    ...Object.fromEntries(wrapped),
    "__MACOSX/My shop/._manifest.toml": "\0\x05\x16\x07",
    ".DS_Store": "",
  }),
  "climbs.zip": zipOf({ ...APP, "tools/../../../escaped.py": "" }),
  "link.zip": zipOf({ ...APP, lib: { text: "..", mode: 0o120777 } }),
  "vast.zip": zipOf({ ...APP, "zeros.bin": { text: "", size: 2 ** 28 } }),
  "lies.zip": zipOf({ ...APP, "zeros.bin": { text: "0".repeat(100_000), size: 1 } }),
  "damaged.zip": zipOf({ ...APP, "setup.py": { text: "pass", checksum: 1 } }),
  "code-page.zip": zipOf({ ...APP, "café.py": { text: "", nameEncoding: "latin1" } }),
  "cut.zip": zipOf(APP).subarray(0, 100),
  "bare.zip": zipOf({ "tools/a.py": "", "lib/b.py": "" }),
  "large.zip": "",
});
fs.truncateSync(path.join(cwd, "large.zip"), 100 * 2 ** 20 + 1);

/** A temporary folder for one server, to see what it leaves there. */
function watched() {
  const TMPDIR = makeFolder();
  return { launch: { cwd, env: { TMPDIR } }, left: () => fs.readdirSync(TMPDIR) };
}

test("a zipped app imports from a zipped library, and both are gone when stdin ends", async () => {
  const { launch, left } = watched();
  const pinned = `rates.zip#sha256=${createHash("sha256").update(rates).digest("hex")}`;
  const args = ["--package", "shop.zip", "-p", pinned];
  const { code, byId } = await pipeThrough(args, [toolCall(1, "price")], launch);
  expect([code, textOf(byId(1).result), left()]).toEqual([0, "120", []]);
});

test("a folder zipped on macOS is served over HTTP, through a reload, until a stop", async () => {
  const { launch, left } = watched();
  const { url, child } = await launchHttp(["-p", "finder.zip", "-p", "rates.zip"], launch);
  child.kill("SIGHUP");
  expect(textOf((await postRpc(url, toolCall(1, "price"))).body.result)).toBe("120");
  expect(await (await fetch(`${url}/café.txt`)).text()).toBe("Open");
  child.kill("SIGTERM");
  expect([await once(child, "close"), left()]).toEqual([[0, null], []]);
});

test("a host that ends a stdio server with a signal leaves nothing either", async () => {
  const { launch, left } = watched();
  const { client, pid } = await launchStdio(["-p", "shop.zip", "-p", "rates.zip"], launch);
  expect(left()).toHaveLength(1);
  const closed = new Promise<void>((resolve) => (client.onclose = resolve));
  process.kill(pid, "SIGTERM");
  await closed;
  expect(left()).toEqual([]);
});

test.each([
  ["climbs.zip", `"tools/../../../escaped.py" leads out of the archive's folder`],
  ["link.zip", '"lib" is a symbolic link'],
  ["vast.zip", "unpacks to more than the limit of 256 MiB"],
  ["lies.zip", '"zeros.bin" cannot be unpacked: too many bytes'],
  ["large.zip", "larger than the limit of 100 MiB"],
  ["damaged.zip", '"setup.py" cannot be unpacked: its checksum is wrong'],
  ["code-page.zip", "has a name that is not UTF-8"],
  ["cut.zip", "not a zip archive"],
  ["bare.zip", "no manifest.toml"],
  ["shop.zip#sha256=00", "not the one given"],
  ["https://127.0.0.1/shop.zip", "is a URL"],
])("%s is refused in one line", async (source, reason) => {
  const { launch, left } = watched();
  const { code, stderr } = await pipeThrough(["--package", source], [], launch);
  expect(stderr).toMatch(new RegExp(`^portico: --package: ${source.split("#")[0]}.*\n$`));
  expect([code, stderr, left()]).toEqual([1, expect.stringContaining(reason), []]);
});
