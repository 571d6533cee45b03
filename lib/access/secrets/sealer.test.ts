import { expect, test } from "vitest";
import { RootKey } from "@/lib/kernel/base/root-key";
import { Sealer } from "./sealer";

const sealer = new Sealer(new RootKey("a root key for this test"));

test.each(["a", "é", "€", "😀"])("a text of %s opens as it was, at every length", (character) => {
  for (let length = 0; length <= 600; length++) {
    const text = character.repeat(length);
    expect(sealer.open("run_calls", "row", sealer.seal("run_calls", "row", text))).toBe(text);
  }
});

test("one text never seals the same way twice", () => {
  const seal = () => Buffer.from(sealer.seal("run_calls", "row", "same")).toString("hex");
  expect(new Set(Array.from({ length: 1000 }, seal)).size).toBe(1000);
});
