import { expect, test } from "vitest";
import { ChildPool } from "./pool";

test.each([
  [{ isStreaming: true }, "first"],
  [{ isStreaming: false }, "spare"],
  [{ isStreaming: true, isStalled: true }, "spare"],
])("beside a spare child, one that is %j leaves the next job to the %s", (state, picked) => {
  const pool = new ChildPool(2, () => expect.unreachable());
  const children: any = {
    first: { isReady: true, computing: 1, jobs: { size: 20 }, ...state },
    spare: { isReady: true, computing: 0, jobs: { size: 0 } },
  };
  pool.children.push(children.first, children.spare);
  expect(pool.pick()).toBe(children[picked]);
});
