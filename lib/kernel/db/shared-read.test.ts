import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { sharedRead } from "./shared-read";

test("callers share a read, but never one that started before they asked", async () => {
  const finishers: (() => void)[] = [];
  const read = sharedRead(() => new Promise((resolve) => finishers.push(resolve)), 10_000);
  const done: string[] = [];
  const ask = (name: string) => read().then(() => done.push(name));

  const early = [ask("a"), ask("b")];
  await expect.poll(() => finishers.length).toBe(1);
  const late = [ask("c"), ask("d")];
  finishers[0]!();
  await Promise.all(early);
  await nextTurn();
  expect(done).toEqual(["a", "b"]);

  await expect.poll(() => finishers.length).toBe(2);
  finishers[1]!();
  await Promise.all(late);
  expect(finishers).toHaveLength(2);
});

test("a crowd waits a moment for more callers, unless it is large or few are ahead of it", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const reads = vi.fn(async () => {});
  const read = sharedRead(reads, 10_000);
  const crowd = (size: number, ahead?: number) =>
    Promise.all(Array.from({ length: size }, () => read(ahead)));
  await crowd(3);

  const gathering = crowd(15);
  await nextTurn();
  await nextTurn();
  expect(reads).toHaveBeenCalledTimes(1);
  await Promise.all([gathering, read()]);
  expect(reads).toHaveBeenCalledTimes(2);

  const behindOthers = crowd(4, 10);
  await nextTurn();
  await nextTurn();
  expect(reads).toHaveBeenCalledTimes(2);
  await Promise.all([behindOthers, read(5)]);
  await crowd(1, 0);
  expect(reads).toHaveBeenCalledTimes(4);
});

test("a read that hangs is refused at its deadline, and the next one goes ahead", async () => {
  const reads = [new Promise<void>(() => {}), Promise.resolve()];
  const read = sharedRead(() => reads.shift()!, 20);
  await expect(read()).rejects.toMatchObject({ status: 503 });
  await expect(read()).resolves.toBeUndefined();
});
