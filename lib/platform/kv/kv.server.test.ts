import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { WholeFloat } from "@/lib/kernel/data/data";
import { onPostgres, startPortico, TestClock } from "@/lib/testing/portico";
import { toolCaller } from "@/lib/testing/tools";
import { KvOverlay } from "./kv-overlay";

const clock = new TestClock();
const portico = await startPortico({ clock });
const newDraft = () => ({ allowWrites: false, kv: new KvOverlay() });

function kvOf(context: object, server = portico) {
  return (command: string, args = {}) => toolCaller(server)(`kv_${command}`, args, context);
}

describe.each([
  ["stored state", () => ({})],
  ["a draft's overlay", () => ({ draft: newDraft() })],
])("%s", (_, mode) => {
  test("keeps values exact, and tells None from nothing", async () => {
    const kv = kvOf({ scriptId: randomUUID(), ...mode() });
    const value = {
      big: 2n ** 70n,
      whole: new WholeFloat(1),
      text: "a\0b",
      bytes: new Uint8Array([1]),
    };
    await kv("set", { key: "value", value });
    await kv("set", { key: "none", value: null });
    expect(await kv("get", { key: "value" })).toEqual(value);
    expect(await kv("get", { key: "none", default: 5 })).toBeNull();
    expect(await kv("delete", { key: "none" })).toBe(true);
    expect(await kv("delete", { key: "none" })).toBe(false);
    expect(await kv("get", { key: "none", default: 5 })).toBe(5);
    await expect(kv("set", { key: "k", value: "x".repeat(2 ** 20) })).rejects.toThrow("1 MiB");
    await expect(kv("get", { key: "a\0" })).rejects.toThrow("key");
  });

  test("counts, in ints of any size and nothing else", async () => {
    const kv = kvOf({ scriptId: randomUUID(), ...mode() });
    expect(await kv("increment", { key: "n" })).toBe(1);
    expect(await kv("increment", { key: "n", by: 2n ** 70n })).toBe(2n ** 70n + 1n);
    await kv("set", { key: "text", value: "7" });
    await expect(kv("increment", { key: "text" })).rejects.toThrow("not an int");
    expect(await kv("get", { key: "text" })).toBe("7");
  });

  test("lists by prefix, a page at a time", async () => {
    const kv = kvOf({ scriptId: randomUUID(), ...mode() });
    for (const key of ["a%b", "a%B", "axb", "a%é"]) await kv("set", { key, value: 1 });
    expect(await kv("list", { prefix: "a%", limit: 2 })).toEqual(["a%B", "a%b"]);
    expect(await kv("list", { prefix: "a%", after: "a%b" })).toEqual(["a%é"]);
  });
});

test("each script and each user has a namespace, and a draft changes neither", async () => {
  const scriptId = randomUUID();
  await kvOf({ scriptId })("set", { key: "n", value: 1 });
  expect(await kvOf({ scriptId: randomUUID() })("list")).toEqual([]);
  expect(await kvOf({})("list")).toEqual([]);

  const draft = kvOf({ scriptId, draft: newDraft() });
  expect(await draft("increment", { key: "n" })).toBe(2);
  await draft("delete", { key: "n" });
  expect(await draft("list")).toEqual([]);
  expect(await kvOf({ scriptId })("get", { key: "n" })).toBe(1);
});

test("a key expires, a counter's window does not slide, and the sweep removes both", async () => {
  const kv = kvOf({ scriptId: randomUUID() });
  const count = () => kv("increment", { key: "window", ttl_seconds: new WholeFloat(60) });
  await kv("set", { key: "brief", value: 1, ttl_seconds: 60 });
  await count();
  clock.advance(40_000);
  expect(await count()).toBe(2);
  clock.advance(40_000);
  expect(await kv("list")).toEqual([]);
  expect(await count()).toBe(1);
  await portico.services.core.sweeper.sweep();
  expect(await portico.sql("SELECT FROM kv_entries WHERE key = 'brief'")).toEqual([]);
});

test("increments at once lose none", async () => {
  const servers = [portico, onPostgres ? await portico.replica() : portico];
  const scriptId = randomUUID();
  const totals = await Promise.all(
    Array.from({ length: 60 }, (_, index) =>
      kvOf({ scriptId }, servers[index % 2])("increment", { key: "n" }),
    ),
  );
  expect(totals.toSorted((a, b) => a - b)).toEqual(
    Array.from({ length: 60 }, (_, index) => index + 1),
  );
});
