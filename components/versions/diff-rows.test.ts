import { expect, test } from "vitest";
import { diffHunks } from "./diff-rows";

const LINES = Array.from({ length: 40 }, (_, index) => `line ${index + 1}`);

test.each([
  ["one changed line", LINES.with(9, "new"), [[5, 26]]],
  [
    "the first and last lines",
    LINES.with(0, "new").with(39, "new"),
    [
      [0, 0],
      [30, 0],
    ],
  ],
  [
    "lines added and removed",
    LINES.toSpliced(29, 2).toSpliced(10, 0, "a", "b", "c"),
    [
      [6, 0],
      [11, 5],
    ],
  ],
])("a diff of %s counts the lines that it leaves out", (_name, after, omitted) => {
  const hunks = diffHunks(LINES.join("\n"), after.join("\r\n"));
  expect(hunks.map((hunk) => [hunk.omittedBefore, hunk.omittedAfter])).toEqual(omitted);
});
