import { expect, it } from "vitest";
import { runParameters } from "./run-parameters";

it("finds the names that a source reads from run.params, with their literal defaults", () => {
  const source = `
def main():
    # run.params["old"]
    args = run.params
    day = run.params["day"]
    print(args.get('limit', 10), args.get("dry", False), run.params.get("to", "ops"))
    print(run.params.get("day"), run.params.get("since", 2 * 3), other.args["no"], req["no"])
`;
  expect([...runParameters(source)]).toEqual([
    ["day", undefined],
    ["limit", 10],
    ["dry", false],
    ["to", "ops"],
    ["since", undefined],
  ]);
});
