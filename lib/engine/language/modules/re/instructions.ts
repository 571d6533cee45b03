/** Compiles a pattern's tree for the backtracking engine. */
import { CharacterTest } from "./characters";
import { PatternError, type Node, type Parsed, type Place } from "./syntax";

/** The longest run of one set that a single instruction reads, since that cannot pause. */
export const LONGEST_RUN = 4096;

/** Each goes on to the next, unless it fails or jumps. `target` is the index of an instruction. */
export type Instruction =
  /** From `least` to `most` characters of a set: as many as there are, then fewer and fewer. */
  | { op: "run"; test: CharacterTest; least: number; most: number }
  | { op: "place"; place: Place; flags: number }
  /** `fork` goes to the target only when going on has failed. */
  | { op: "fork" | "jump"; target: number }
  | { op: "open" | "close"; group: number }
  | { op: "reference"; group: number; flags: number }
  | { op: "unless"; group: number; target: number }
  /** A loop's two registers hold its count of turns, and where the last optional one began. */
  | { op: "loop"; register: number; least: number; most: number; lazy: boolean; target: number }
  | { op: "beginLoop" | "optionalTurn"; register: number }
  /**
   * `mark` notes the position and the height of the stack. `commit` drops the choices made since,
   * `rewind` does so and returns to the position, and `reject` does so and fails.
   */
  | { op: "mark" | "commit" | "rewind" | "reject"; register: number }
  | { op: "back"; count: number }
  | { op: "match" };

export interface Instructions {
  readonly code: readonly Instruction[];
  /** The first registers are the start and end of each group. */
  readonly spanCount: number;
  /** The one after those holds the number of the group that closed last. */
  readonly registerCount: number;
}

class Compiler {
  readonly code: Instruction[] = [];
  private readonly groupWidths = new Map<number, number>();

  constructor(
    private readonly groups: Parsed["groups"],
    public registerCount: number,
  ) {}

  write(node: Node): void {
    switch (node.kind) {
      case "set":
        return void this.add({ op: "run", test: new CharacterTest(node), least: 1, most: 1 });
      case "place":
        return void this.add({ op: "place", place: node.place, flags: node.flags });
      case "sequence":
        return node.items.forEach((item) => this.write(item));
      case "choice":
        return this.choice(node.options);
      case "group":
        this.add({ op: "open", group: node.number });
        this.write(node.body);
        return void this.add({ op: "close", group: node.number });
      case "repeat":
        return this.repeat(node);
      case "atomic": {
        const { register } = this.add({ op: "mark", register: this.twoRegisters() });
        this.write(node.body);
        return void this.add({ op: "commit", register });
      }
      case "look":
        return this.look(node);
      case "reference":
        return void this.add({ op: "reference", group: node.number, flags: node.flags });
      case "conditional": {
        const skip = this.branch(
          this.add({ op: "unless", group: node.number, target: 0 as number }),
          node.then,
        );
        this.write(node.otherwise);
        skip.target = this.code.length;
      }
    }
  }

  add<Added extends Instruction>(instruction: Added): Added {
    this.code.push(instruction);
    return instruction;
  }

  private twoRegisters(): number {
    return (this.registerCount += 2) - 2;
  }

  /** Writes one way, and aims `other` past it. Gives the jump that ends that way, to be aimed later. */
  private branch(other: { target: number }, body: Node): { target: number } {
    this.write(body);
    const leave = this.add({ op: "jump", target: 0 });
    other.target = this.code.length;
    return leave;
  }

  private choice(options: readonly Node[]): void {
    const leaves = options
      .slice(0, -1)
      .map((option) => this.branch(this.add({ op: "fork", target: 0 }), option));
    this.write(options.at(-1)!);
    for (const leave of leaves) leave.target = this.code.length;
  }

  private repeat({ body, least, most, lazy }: Node & { kind: "repeat" }): void {
    if (body.kind === "set" && !lazy && (most === Infinity ? least : most) <= LONGEST_RUN) {
      const test = new CharacterTest(body);
      if (most !== Infinity) return void this.add({ op: "run", test, least, most });
      if (least > 0) this.add({ op: "run", test, least, most: least });
      return void this.add({ op: "run", test, least: 0, most });
    }
    const { register } = this.add({ op: "beginLoop", register: this.twoRegisters() });
    const head = this.code.length;
    const loop = this.add({ op: "loop", register, least, most, lazy, target: 0 });
    this.add({ op: "optionalTurn", register });
    this.branch(loop, body).target = head;
  }

  private look({ behind, negated, body }: Node & { kind: "look" }): void {
    const { register } = this.add({ op: "mark", register: this.twoRegisters() });
    const absent: { target: number } | false = negated && this.add({ op: "fork", target: 0 });
    if (behind) this.add({ op: "back", count: this.width(body) });
    this.write(body);
    this.add({ op: negated ? "reject" : "rewind", register });
    if (absent) absent.target = this.code.length;
  }

  /** How many characters it always matches. */
  private width(node: Node): number {
    switch (node.kind) {
      case "set":
        return 1;
      case "place":
      case "look":
        return 0;
      case "sequence":
        return node.items.reduce((sum, item) => sum + this.width(item), 0);
      case "choice":
        return same(node.options.map((option) => this.width(option)));
      case "conditional":
        return same([this.width(node.then), this.width(node.otherwise)]);
      case "group":
      case "atomic":
        return this.width(node.body);
      case "repeat": {
        const each = this.width(node.body);
        return each && each * same([node.least, node.most]);
      }
      case "reference": {
        // Groups of references to groups of references would otherwise take exponential time.
        const known =
          this.groupWidths.get(node.number) ?? this.width(this.groups.get(node.number)!);
        this.groupWidths.set(node.number, known);
        return known;
      }
    }
  }
}

function same([first, ...others]: readonly number[]): number {
  if (others.every((other) => other === first)) return first!;
  throw new PatternError("look-behind requires fixed-width pattern");
}

export function compileInstructions({ root, groups }: Parsed): Instructions {
  const spanCount = 2 * (groups.size + 1);
  const compiler = new Compiler(groups, spanCount + 1);
  compiler.write(root);
  compiler.add({ op: "match" });
  return { code: compiler.code, spanCount, registerCount: compiler.registerCount };
}
