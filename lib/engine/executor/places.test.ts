import { expect, it } from "vitest";
import { Places } from "./places";

function setUp(count) {
  const clock = { now: 0 };
  const places = new Places(count, () => clock.now);
  const tally = {};
  const request = (key, times = 1) => {
    const counts = (tally[key] ??= { admitted: 0, refused: 0 });
    for (let i = 0; i < times; i++)
      places.request(key, (ok) => counts[ok ? "admitted" : "refused"]++);
    return counts;
  };
  const wait = (ms) => places.expire((clock.now += ms));
  return { places, request, wait };
}

it("keeps the last places for keys that hold none", () => {
  const { request } = setUp(32);
  expect(request("greedy", 100).admitted).toBe(28);
  const others = ["a", "b", "c", "d", "e"].map((key) => request(key, 2).admitted);
  expect(others).toEqual([1, 1, 1, 1, 0]);
});

it("works with a single place", () => {
  const { places, request } = setUp(1);
  const counts = request("only", 2);
  expect(counts.admitted).toBe(1);
  places.release("only");
  expect(counts.admitted).toBe(2);
});

it("gives a freed place to the key that holds the fewest", () => {
  const { places, request } = setUp(32);
  const greedy = request("greedy", 100);
  const modest = request("modest", 10);
  for (let i = 0; i < 10; i++) places.release("greedy");
  expect([greedy.admitted, modest.admitted]).toEqual([28, 10]);
});

it("refuses a line that stands still", () => {
  const { request, wait } = setUp(8);
  const slow = request("slow", 10);
  wait(500);
  expect(slow).toEqual({ admitted: 7, refused: 0 });
  wait(500);
  expect(slow).toEqual({ admitted: 7, refused: 3 });
});

it("lets a line that moves wait longer, but not for ever", () => {
  const { places, request, wait } = setUp(8);
  const quick = request("quick", 20);
  for (let i = 0; i < 6; i++) {
    wait(500);
    places.release("quick");
  }
  expect(quick).toEqual({ admitted: 13, refused: 0 });
  wait(100);
  expect(quick).toEqual({ admitted: 13, refused: 7 });
});

it("refuses at once when a line is full", () => {
  expect(setUp(8).request("flood", 1100).refused).toBe(93);
});
