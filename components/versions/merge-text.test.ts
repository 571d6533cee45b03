import fc from "fast-check";
import { expect, test } from "vitest";
import { mergeText } from "./merge-text";

const define = (name: string, status = 200) =>
  `def ${name}(req):\n    rows = load("${name}")\n    log(rows)\n    status = ${status}\n    return reply(status)\n\n`;

test("an edit stays in its function, among others that end with the same lines", () => {
  const names = ["a", "b", "c", "d", "e", "f"];
  const some = fc.subarray(names, { minLength: 1 });
  let merges = 0;
  fc.assert(
    fc.property(some, some, fc.nat(), (before, after, pick) => {
      const edited = before[pick % before.length];
      const source = (list: string[], changed?: string) =>
        list.map((name) => define(name, name === changed ? 201 : 200)).join("");
      const merged = mergeText(source(before), source(before, edited), source(after));
      if (merged === undefined) return;
      merges++;
      expect(after).toContain(edited);
      expect(merged).toBe(source(after, edited));
    }),
    { seed: 1, numRuns: 1000 },
  );
  expect(merges).toBeGreaterThan(300);
});

test("different changes to one line do not merge, and the same change does", () => {
  expect(mergeText(define("a"), define("a", 201), define("a", 202))).toBeUndefined();
  expect(mergeText(define("a"), define("a", 201), define("a", 201))).toBe(define("a", 201));
});

test("line ends from another system are no change", () => {
  const theirs = (define("a") + define("b")).replaceAll("\n", "\r\n");
  expect(mergeText(define("a"), define("a", 201), theirs)).toBe(define("a", 201) + define("b"));
});
