import { expect, test } from "vitest";
import { mergeValues } from "./changes";

test("each keeps the fields that they changed, and mine wins only where it is marked", () => {
  const base = { on: true, rate: 1, tls: { mode: "verify", ca: null }, same: "a" };
  const mine = { on: true, rate: 2, tls: { mode: "verify", ca: "mine" }, same: "b" };
  const theirs = { on: false, rate: 3, tls: { mode: "off", ca: null }, same: "b" };
  expect(mergeValues<object>(base, mine, theirs)).toEqual({
    merged: { on: false, rate: 2, tls: { mode: "off", ca: "mine" }, same: "b" },
    changes: [
      { field: "on", before: true, after: false, clashes: false },
      { field: "rate", before: 1, after: 3, clashes: true },
      { field: "tls.mode", before: "verify", after: "off", clashes: false },
    ],
  });
});

test("adding a role does not bring back one that someone else took away", () => {
  const { merged } = mergeValues(["admin", "a"], ["admin", "mine"], ["a", "theirs"]);
  expect(merged).toEqual(["theirs", "mine"]);
});

test("two edits of a list of routes clash, and are not mixed", () => {
  const { merged, changes } = mergeValues([{ path: "/a" }], [{ path: "/b" }], [{ path: "/c" }]);
  expect(merged).toEqual([{ path: "/b" }]);
  expect(changes).toMatchObject([{ clashes: true }]);
});
