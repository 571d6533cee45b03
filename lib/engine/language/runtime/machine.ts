/**
 * The registers of whichever task is running, and its time and memory meters.
 *
 * Tasks take turns on one thread. Each loads its own meter here when it is stepped, so counters
 * are per request although builtins reach them as globals.
 */
import type { Host } from "../api";
import { DIALECTS, type Dialect } from "../dialects";
import { MAX_CALL_DEPTH } from "../limits";
import type { Source } from "../syntax/source";
import type { Exception } from "./errors";
import type { Journal } from "./sharing";
import type { Frame } from "./suspend";

/** Ends the task. No `except` or `finally` sees it. */
export class Halt {
  readonly trace: TraceEntry[] = [];
  constructor(
    readonly kind: "timeout" | "memory" | "stopped" | "internal",
    readonly message: string,
    readonly detail?: unknown,
  ) {}
}

/** A function that an error passed through, and the source offset at which it was. */
export interface TraceEntry {
  readonly name: string;
  readonly source: Source;
  readonly dialect: Dialect;
  readonly offset: number;
}

/** Strings from this length are worth telling apart from other references to the same string. */
export const LONG_TEXT = 256;
/** Loop turns and calls between two looks at the clock. */
const FUEL = 1000;

export class Meter {
  /** Long strings made and perhaps still held, counted by length. */
  longTexts: Map<number, number> | undefined;
  /** Bytes of other large allocations, which may also have been long strings. */
  largeBytes = 0;
  /** State that modules keep for one task, by `taskState`. */
  states: Map<object, unknown> | undefined;
  /** What the task has changed in the objects that all tasks share. */
  journal: Journal | undefined;
  /** The task has printed, waited, or taken anything from its host. */
  usedHost = false;
  /** The exception that is being handled, here or in a caller. emit/handlers.ts keeps it. */
  lastCaught: Exception | undefined;
  /** The loader that emitted code imports through. */
  modules: object | undefined;

  constructor(
    readonly host: Host,
    readonly memoryLimit: number,
    readonly deadline: number,
    readonly timeMs: number,
  ) {}
}

const NO_HOST: Host = {
  print: () => {},
  now: () => Date.now(),
  randomBytes: (count) => crypto.getRandomValues(new Uint8Array(count)),
};

/** In force between tasks, when the host builds or reads values. */
export const IDLE_METER = new Meter(NO_HOST, Infinity, Infinity, Infinity);

export const machine = {
  fuel: FUEL,
  depth: 0,
  /** A call deeper than this first moves the JavaScript stack to the heap. */
  depthMark: MAX_CALL_DEPTH,
  /** Bytes that may still be allocated before what is held must be measured. */
  allowance: Infinity,
  pauseDue: false,
  sliceEnd: Infinity,
  dialect: DIALECTS.starlark as Dialect,
  meter: IDLE_METER,
  /** Frames saved by the suspension under way, innermost first. */
  unwound: [] as Frame[],
  /** What the suspension asks of the host; nothing for a mere pause. */
  request: undefined as unknown,
};

export function isPython(): boolean {
  return machine.dialect === DIALECTS.python;
}

/** The printer, clock and randomness. Never use `Date.now` or `Math.random`: runs are replayed. */
export function host(): Host {
  machine.meter.usedHost = true;
  return machine.meter.host;
}

/** A module's state for the running task, such as a seeded generator. `create` is also its key. */
export function taskState<T>(create: () => T): T {
  const states = (machine.meter.states ??= new Map());
  if (!states.has(create)) states.set(create, create());
  return states.get(create) as T;
}

/** Looks at the clock, and says whether the task should pause. */
export function refuel(): boolean {
  machine.fuel = FUEL;
  const now = performance.now();
  if (now > machine.meter.deadline) throw outOfTime();
  if (now > machine.sliceEnd) machine.pauseDue = true;
  return machine.pauseDue;
}

/** Counts work, in units of about one loop turn, and halts the task when its time is up. */
export function tick(units = 1): void {
  if ((machine.fuel -= units > FUEL ? FUEL + 1 : units | 0) < 0) refuelUnlessDue();
}

/**
 * The caller of `tick` cannot pause. So while a pause is due the fuel is left below zero, where the
 * next loop or call that can pause will see it, and the clock is read each time it has sunk by `FUEL`.
 */
function refuelUnlessDue(): void {
  if (machine.pauseDue && machine.fuel >= -FUEL) return;
  if (refuel()) machine.fuel = -1;
}

export function outOfTime(): Halt {
  return new Halt("timeout", `time limit of ${machine.meter.timeMs / 1000} s exceeded`);
}

export function outOfMemory(): Halt {
  const mebibytes = Math.round((machine.meter.memoryLimit / 2 ** 20) * 10) / 10;
  return new Halt("memory", `memory limit of ${mebibytes} MiB exceeded`);
}

/** Call before allocating about this many bytes. A list or tuple takes 8 for each item. */
export function charge(bytes: number): void {
  if (bytes >= LONG_TEXT) {
    machine.meter.largeBytes += bytes;
    chargeLarge(bytes);
  } else if ((machine.allowance -= bytes) < 0) overdrawn();
}

/** Call before making one string of exactly this length. */
export function chargeText(length: number): void {
  if (length < LONG_TEXT) return charge(length + 16);
  chargeLarge(length);
  if (machine.meter === IDLE_METER) return;
  const made = (machine.meter.longTexts ??= new Map<number, number>());
  made.set(length, (made.get(length) ?? 0) + 1);
}

function chargeLarge(bytes: number): void {
  if (bytes > machine.meter.memoryLimit) throw outOfMemory();
  tick(bytes / 128);
  if ((machine.allowance -= bytes) < 0) overdrawn();
}

/**
 * What is held can be measured only once the stack is unwound, so this asks for a pause. An
 * operation that goes on to allocate the whole limit again without pausing is over it by itself.
 */
function overdrawn(): void {
  if (-machine.allowance > machine.meter.memoryLimit) throw outOfMemory();
  machine.pauseDue = true;
  machine.fuel = -1;
}

/** Ends the task in a way that the script cannot catch. Throw the result. */
export function halt(message: string, detail?: unknown): Halt {
  return new Halt("stopped", message, detail);
}
