import { describe, expect, test } from "vitest";
import { WholeFloat, type Data } from "@/lib/kernel/data/data";
import { Task, builtin, call, error, fromData, halt, toData } from ".";
import { compileScript, runScript, startScript } from "./testing/run-script";

describe("a task", () => {
  test("starts from fresh module state", () => {
    const program = compileScript(
      `seen = []\ndef handle(n, by=1):\n    seen.append(n)\n    return len(seen) * by`,
      "starlark",
    );
    const host = { print() {}, now: Date.now, randomBytes: () => new Uint8Array() };
    for (let request = 0; request < 2; request++) {
      const task = new Task(program, { host, limits: { timeMs: 1000, memoryBytes: 2 ** 20 } });
      task.step();
      task.start(() => call(task.global("handle")!, [7, 10], ["by"]));
      expect(task.step()).toEqual({ state: "done", value: 10 });
    }
  });

  test("gives objects the same addresses each time, so that a run can be replayed", () => {
    const source = "class Order: pass\na, b = Order(), Order()\nprint(a, id(b), id(a), id(b))";
    const [first, second] = [1, 2].map(() => runScript(source, { dialect: "python" }).output);
    expect(first).toMatch(/Order object at 0x0+20> 16 32 16\n$/);
    expect(second).toBe(first);
  });

  test("can be answered with an exception, which the script may catch", () => {
    const task = startScript(`try:\n    echo(1)\nexcept OSError as e:\n    x = str(e)\nx`, {
      dialect: "python",
    });
    expect(task.step()).toEqual({ state: "waiting", request: [1] });
    task.answer(() => {
      throw error("OSError", "down");
    });
    expect(task.step()).toEqual({ state: "done", value: "down" });
  });

  test("can be stopped in a way that it cannot catch", () => {
    const stop = builtin("stop()", "", () => {
      throw halt("would write", { tool: "sql" });
    });
    const source = `try:\n    stop()\nexcept BaseException:\n    print("caught")`;
    expect(runScript(source, { dialect: "python", predeclared: { stop } })).toMatchObject({
      output: "",
      error: { kind: "stopped", detail: { tool: "sql" }, frames: [{ line: 2 }] },
    });
  });

  test("can be interrupted while it waits", () => {
    const task = startScript(`x = 1\necho(x)`);
    task.step();
    task.interrupt("timeout");
    expect(task.step()).toMatchObject({
      error: { kind: "timeout", frames: [{ line: 2, column: 5 }] },
    });
  });

  test("tells fail() from a crash", () => {
    expect(runScript(`fail("no")`).error).toMatchObject({ kind: "fail", message: "no" });
    expect(runScript(`1 // 0`).error).toMatchObject({ kind: "error" });
  });

  test("gives a traceback with lines and columns", () => {
    expect(runScript(`def f(row):\n    return 1 + row["id"]\nf({})`).error?.traceback).toBe(
      [
        "Traceback (most recent call last):",
        "  script:3:2: in <toplevel>",
        "    f({})",
        "  script:2:19: in f",
        '    return 1 + row["id"]',
        'Error: key "id" not in dict',
      ].join("\n"),
    );
  });
});

describe("libraries", () => {
  const libraries = {
    "shop.prices": `print("loaded")\nrates = [1]\ndef show(x):\n    return repr(echo(x))`,
    pytext: `def show(x):\n    return repr(echo(x))\ndef letters():\n    yield from "ab"`,
    loop: `load("loop", again = "x")\nx = 1`,
  };

  test("run once, and keep their own dialect", () => {
    const source = `import shop.prices\nfrom shop import prices\nprint(shop.prices.show("a"), prices.rates, repr("a"))`;
    expect(runScript(source, { dialect: "python", libraries }).output).toBe(
      `loaded\n"a" [1] 'a'\n`,
    );
    const reverse = `load("pytext", "show", "letters")\nprint(show("a"), repr("a"), list(letters()))`;
    expect(runScript(reverse, { libraries }).output).toBe(`'a' "a" ["a", "b"]\n`);
  });

  test.each([
    [`load("shop.prices", "rates")\nrates.append(2)`, /frozen list/],
    [`load("shop.prices", "rate")`, /rate not found .*did you mean rates/],
    [`load("absent", "x")`, /no such library/],
    [`load("loop", "x")`, /cycle/],
  ])("refuse %j", (source, message) => {
    expect(runScript(source, { libraries }).error?.message).toMatch(message);
  });
});

describe("data", () => {
  test("crosses both ways with nothing lost", () => {
    const order = new Map<Data, Data>([
      ["2", null],
      ["1", true],
      [3, "x"],
    ]);
    const data = {
      id: 9007199254740993n,
      x: new WholeFloat(1),
      y: 0.5,
      raw: Uint8Array.of(255),
      order,
      rows: [{ a: 1 }, { a: 2 }],
    };
    expect(toData(fromData(data))).toEqual(data);
  });

  test("has Python's dates and UUIDs as text, and its dataclasses as dicts", () => {
    const source = [
      "import dataclasses, datetime, uuid",
      "@dataclasses.dataclass",
      "class Order:",
      "    id: uuid.UUID",
      "    day: datetime.date",
      "send(Order(uuid.UUID(int=1), datetime.date(2026, 1, 2)))",
    ].join("\n");
    let sent;
    const send = builtin("send(x)", "", (value) => ((sent = toData(value)), null));
    runScript(source, { dialect: "python", predeclared: { send } });
    expect(sent).toEqual({ id: "00000000-0000-0000-0000-000000000001", day: "2026-01-02" });
  });

  test("can be frozen all the way down", () => {
    const req = fromData({ json: { tags: [] } }, { frozen: true });
    expect(
      runScript(`req["json"]["tags"].append(1)`, { predeclared: { req } }).error?.message,
    ).toMatch(/frozen list/);
  });

  test.each([
    [`x = []\nx.append(x)`, /contains itself/],
    [`x = []\nfor i in range(250): x = [x]`, /more than 200 deep/],
    [`x = [len]`, /builtin_function_or_method cannot leave/],
    [`x = [1]\nfor i in range(60): x = [x, x]`, /memory limit/],
  ])("is refused for %j", (source, message) => {
    const send = builtin("send(x)", "", (value) => (toData(value), null));
    const { error } = runScript(`${source}\nsend(x)`, {
      predeclared: { send },
      limits: { memoryBytes: 2 ** 20 },
    });
    expect(error?.message).toMatch(message);
  });
});
