import { expect, test } from "vitest";
import { type Claimant, Placement, whoMakesWay } from "./placement";
import { retryDelayMs } from "./run-queue";

/** `Ax1` is a run of owner A's script x, and `Ax1!` is a scheduled one. */
const runs = (names: string): Claimant[] =>
  (names.match(/\S+/g) ?? []).map((id) => ({
    id,
    ownerId: id[0]!,
    scriptId: id.slice(0, 2),
    scheduled: id.endsWith("!"),
  }));
const names = (chosen: Claimant[]) => chosen.map(({ id }) => id).join(" ");

test.each([
  ["Ax1 Ax2 Ax3 Ax4 Ax5", "", false, "Ax1 Ax2 Ax3 Ax4"],
  ["Ax1 Ax2 Ax3 Ax4 Ax5", "", true, "Ax1 Ax2 Ax3"],
  ["Ax4 Bx1!", "Ax1 Ax2 Ax3", true, "Bx1!"],
  ["Ax1 Ax2 Ay1 Az1 Bx1 Bx2 Bx3", "", false, "Ax1 Bx1 Ay1 Bx2"],
  ["Ax4 Ay1", "Ax1 Ax2 Ax3", false, "Ay1"],
  ["Az1! Bx1", "Aw1! Ax1! Ay1!", true, "Bx1"],
])("of %s, beside %s, keeping one: %s, places go to %s", (queued, holding, keepOne, expected) => {
  const chosen = new Placement().choose(runs(queued), runs(holding), { total: 4, keepOne });
  expect(names(chosen)).toBe(expected);
});

test("with one place, owners take turns, and so do an owner's scripts", () => {
  const placement = new Placement();
  let queued = runs("Ax1 Ax2 Ax3 Ay1 Bx1 Bx2");
  const order = [];
  while (queued.length > 0) {
    const [next] = placement.choose(queued, [], { total: 1, keepOne: true });
    queued = queued.filter((run) => run !== next);
    order.push(next!);
  }
  expect(names(order)).toBe("Ax1 Bx1 Ay1 Bx2 Ax2 Ax3");
});

test.each([
  ["Bx1", "Ax1 Ax2 Ax3", "Ax3"],
  ["Ay1", "Ax1 Ax2 Ax3", "Ax3"],
  ["Ax4", "Ax1 Ax2 Ax3", undefined],
  ["Bx2", "Ax1 Ax2 Bx1", undefined],
  ["Ex1!", "Ax1 Bx1 Cx1 Dx1", "Dx1"],
  ["Bx1!", "Aw1! Ax1! Ay1! Az1!", "Az1!"],
])("for %s, of %s, the one to make way is %s", (queued, holding, expected) => {
  expect(whoMakesWay(runs(queued), runs(holding), { total: 4, keepOne: true })?.id).toBe(expected);
});

test("making way always comes to an end, whoever holds the places and whoever waits", () => {
  const kinds = ["Ax", "Ay", "Bx", "Cx", "Ax!", "Az!", "Bz!"];
  const places = { total: 4, keepOne: true };
  for (let code = 0; code < kinds.length ** 6; code += 53) {
    const all = [0, 1, 2, 3, 4, 5].map((at) => {
      const kind = kinds[Math.floor(code / kinds.length ** at) % kinds.length]!;
      return runs(kind.slice(0, 2) + at + kind.slice(2))[0]!;
    });
    const placement = new Placement();
    let holding = all.slice(0, 4);
    const queued = () => all.filter((run) => !holding.includes(run));
    for (let moves = 0, giver; (giver = whoMakesWay(queued(), holding, places)); moves++) {
      if (moves > 6) throw new Error(`${names(all)} swap for ever`);
      holding = holding.filter((run) => run !== giver);
      holding.push(...placement.choose(queued(), holding, places));
    }
  }
});

test("a retry's delay doubles up to an hour, less a random part of up to half", () => {
  expect([1, 2, 3, 25].map((attempt) => retryDelayMs(attempt, 1))).toEqual([
    2000, 4000, 8000, 3_600_000,
  ]);
  expect(retryDelayMs(3, 0)).toBe(4000);
});
