/**
 * The engine for what RE2 cannot do: lookahead, backreferences and the like.
 *
 * It tries one way at a time, in CPython's order, and so can take exponential time as CPython can.
 * That is safe because all of its state is in this object, and none on the JavaScript stack: between
 * any two instructions it can pause for other tasks, have its memory measured, or be stopped.
 *
 * The stack holds entries of three numbers, of two kinds:
 * - A choice that is left to try: its instruction, its position, and the lowest position to which a
 *   run may give characters back.
 * - A register's earlier value: the complement of its number, and that value. Failing restores these
 *   on the way down to the newest choice.
 */
import { charge, later, machine, shouldPause, tick, type Outcome } from "../../runtime";
import { folded, isBoundary, previous } from "./characters";
import { LONGEST_RUN, type Instruction, type Instructions } from "./instructions";
import { Anchor, next, type Spans } from "./search";

const ENTRY = 3;
const UNSET = -1;

type Of<Op> = Instruction & { op: Op };

export class Backtracker {
  /** Private, so that the memory walk stays out of what all tasks share. */
  readonly #program: Instructions;
  private readonly registers: number[];
  private stack = new Int32Array(5 * ENTRY);
  private height = 0;
  private pc = 0;
  private position: number;

  constructor(
    program: Instructions,
    private readonly text: string,
    private readonly anchor: Anchor,
    /** Where the current attempt began. */
    private start: number,
    private refusesEmpty: boolean,
  ) {
    charge(256 + 8 * program.registerCount);
    this.#program = program;
    this.registers = new Array<number>(program.registerCount).fill(UNSET);
    this.position = start;
  }

  run(): Outcome<Spans | undefined> {
    const { code } = this.#program;
    do {
      const instruction = code[this.pc++]!;
      const holds = this.execute(instruction);
      if (holds && instruction.op === "match") return this.spans();
      if (!holds && !this.backtrack() && !this.tryNextStart()) return undefined;
      // A long run counts its work with `tick`, which may be what found the slice used up.
    } while (!shouldPause() && !machine.pauseDue);
    return later(() => this.run(), this);
  }

  /** Says whether the match can go on. */
  private execute(instruction: Instruction): boolean {
    switch (instruction.op) {
      case "run":
        return this.readRun(instruction);
      case "place":
        return this.isAt(instruction);
      case "reference":
        return this.readAgain(instruction);
      case "back":
        return this.stepBack(instruction.count);
      case "match":
        if (this.refusesEmpty && this.position === this.start) return false;
        return this.anchor !== Anchor.both || this.position === this.text.length;
      case "reject":
        this.dropChoices(this.registers[instruction.register + 1]!);
        return false;
      case "fork":
        this.push(instruction.target, this.position, this.position);
        break;
      case "jump":
        this.pc = instruction.target;
        break;
      case "open":
        this.set(2 * instruction.group, this.position);
        break;
      case "close":
        this.set(2 * instruction.group + 1, this.position);
        this.set(this.#program.spanCount, instruction.group);
        break;
      case "unless":
        if (!this.hasMatched(instruction.group)) this.pc = instruction.target;
        break;
      case "beginLoop":
        this.set(instruction.register, 0);
        this.set(instruction.register + 1, UNSET);
        break;
      case "loop":
        this.chooseTurn(instruction);
        break;
      case "optionalTurn":
        this.set(instruction.register, this.registers[instruction.register]! + 1);
        this.set(instruction.register + 1, this.position);
        break;
      case "mark":
        this.set(instruction.register, this.position);
        this.set(instruction.register + 1, this.height);
        break;
      case "rewind":
      case "commit":
        if (instruction.op === "rewind") this.position = this.registers[instruction.register]!;
        this.dropChoices(this.registers[instruction.register + 1]!);
    }
    return true;
  }

  private readRun({ test, least, most }: Of<"run">): boolean {
    const { text } = this;
    let { position } = this;
    let lowest = position;
    let count = 0;
    for (const limit = Math.min(most, LONGEST_RUN); count < limit && position < text.length;) {
      const code = text.codePointAt(position)!;
      if (!test.accepts(code)) break;
      position += code > 0xffff ? 2 : 1;
      if (++count === least) lowest = position;
    }
    if (count > 8) tick(count >> 2);
    if (count < least) return false;
    if (position > lowest) this.push(this.pc, previous(text, position), lowest);
    // An endless run goes on by being executed again.
    if (count === LONGEST_RUN && most === Infinity) this.pc--;
    this.position = position;
    return true;
  }

  private isAt({ place, flags }: Of<"place">): boolean {
    const { text, position } = this;
    switch (place) {
      case "start":
        return position === 0;
      case "end":
        return position === text.length;
      case "lineStart":
        return position === 0 || text[position - 1] === "\n";
      case "lineEnd":
        return position === text.length || text[position] === "\n";
      case "lastLineEnd":
        return position === text.length - Number(text[position] === "\n");
      default:
        return text !== "" && isBoundary(text, position, flags) === (place === "boundary");
    }
  }

  private hasMatched(group: number): boolean {
    const end = this.registers[2 * group + 1]!;
    return end !== UNSET && end >= this.registers[2 * group]!;
  }

  private readAgain({ group, flags }: Of<"reference">): boolean {
    const { text, registers } = this;
    if (!this.hasMatched(group)) return false;
    for (let at = registers[2 * group]!; at < registers[2 * group + 1]!; at = next(text, at)) {
      tick();
      const code = text.codePointAt(this.position);
      if (code === undefined || folded(code, flags) !== folded(text.codePointAt(at)!, flags))
        return false;
      this.position = next(text, this.position);
    }
    return true;
  }

  private stepBack(count: number): boolean {
    if (count > this.position) return false;
    tick(count >> 2);
    for (let left = count; left > 0 && this.position >= 0; left--)
      this.position = previous(this.text, this.position);
    return this.position >= 0;
  }

  /** The next instruction is the loop's `optionalTurn`, and its body follows that. */
  private chooseTurn({ register, least, most, lazy, target }: Of<"loop">): void {
    const { position, registers } = this;
    const count = registers[register]!;
    if (count < least) {
      this.set(register, count + 1);
      this.pc++;
      return;
    }
    // A turn that matched nothing is the last, or the loop would never end.
    const mayRepeat = count < most && position !== registers[register + 1];
    if (mayRepeat) this.push(lazy ? this.pc : target, position, position);
    if (lazy || !mayRepeat) this.pc = target;
  }

  private set(register: number, value: number): void {
    this.push(~register, this.registers[register]!, 0);
    this.registers[register] = value;
  }

  private push(first: number, second: number, third: number): void {
    if (this.height === this.stack.length) {
      charge(2 * this.stack.byteLength);
      const larger = new Int32Array(2 * this.height);
      larger.set(this.stack);
      this.stack = larger;
    }
    this.stack[this.height++] = first;
    this.stack[this.height++] = second;
    this.stack[this.height++] = third;
  }

  /** Keeps the registers' earlier values, which a failure further on must still restore. */
  private dropChoices(from: number): void {
    const { stack, height } = this;
    tick((height - from) >> 3);
    this.height = from;
    for (let at = from; at < height; at += ENTRY)
      if (stack[at]! < 0) this.push(stack[at]!, stack[at + 1]!, 0);
  }

  /** Takes up the newest choice that is left, if there is one. */
  private backtrack(): boolean {
    const { stack } = this;
    while (this.height > 0) {
      const at = (this.height -= ENTRY);
      const [first, second, lowest] = [stack[at]!, stack[at + 1]!, stack[at + 2]!];
      if (first < 0) {
        this.registers[~first] = second;
        continue;
      }
      if (second > lowest) this.push(first, previous(this.text, second), lowest);
      this.pc = first;
      this.position = second;
      return true;
    }
    return false;
  }

  private tryNextStart(): boolean {
    if (this.anchor !== Anchor.none || this.start >= this.text.length) return false;
    this.position = this.start = next(this.text, this.start);
    this.pc = 0;
    this.refusesEmpty = false;
    return true;
  }

  private spans(): Spans {
    const { spanCount } = this.#program;
    const spans: Spans = [this.start, this.position, ...this.registers.slice(2, spanCount)];
    spans.lastGroup = Math.max(this.registers[spanCount]!, 0);
    return spans;
  }
}
