import { Registry } from "prom-client";
import { afterEach, expect, test, vi } from "vitest";
import { Loops } from "@/lib/kernel/telemetry/loops";
import { Sweeper } from "./sweeper";

afterEach(() => vi.useRealTimers());

test("sweeps soon after the start and then every five minutes, past one that fails, until stopped", async () => {
  vi.useFakeTimers({ now: 0 });
  const error = vi.fn();
  const loops = new Loops(new Registry(), { error } as any);
  const sweeper = new Sweeper(() => Date.now(), { error } as any, loops);
  const seconds: number[] = [];
  sweeper.register("locked rows", () => Promise.reject(new Error("locked")));
  sweeper.register("old rows", async (now) => seconds.push(now.getTime() / 1000));

  await vi.advanceTimersByTimeAsync(11 * 60_000);
  await sweeper.stop();
  await vi.advanceTimersByTimeAsync(60 * 60_000);
  expect(seconds).toEqual([30, 330, 630]);
  expect(error).toHaveBeenCalledWith(expect.anything(), "Sweeping locked rows failed");
});
