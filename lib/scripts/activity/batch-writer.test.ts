import { expect, onTestFinished, test, vi } from "vitest";
import { BatchWriter } from "./batch-writer";

test("a lasting fault is logged once a minute, and not for every write", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const log = { error: vi.fn() };
  const write = vi.fn(() => Promise.reject(new Error("the disk is full")));
  new BatchWriter("failures", write, 1_000, log as any);

  await vi.advanceTimersByTimeAsync(30_000);
  expect(write).toHaveBeenCalledTimes(30);
  expect(log.error).toHaveBeenCalledTimes(1);
  await vi.advanceTimersByTimeAsync(40_000);
  expect(log.error).toHaveBeenCalledTimes(2);
});
