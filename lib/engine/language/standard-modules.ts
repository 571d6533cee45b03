/** Compiles and runs each standard module that is written in Python, once for the process. */
import { DIALECTS } from "./dialects";
import { Program } from "./program";
import { Halt, Meter, halt, journal, machine, type NativeModule } from "./runtime";
import { Snapshot, type Imports } from "./snapshot";
import { Source } from "./syntax/source";

const programs = new Map<NativeModule, Program>();

export function standardProgram(module: NativeModule): Program {
  let program = programs.get(module);
  if (!program) {
    const source = new Source(`${module.name}.py`, module.definition.source!, true, module.name);
    program = new Program(source, "python", [...module.members.python.keys()]);
    programs.set(module, program);
  }
  return program;
}

function refuse(): never {
  throw halt("it prints, or reads the clock or a random number");
}

/** Runs `work` apart from the task under way, so that it sees none of that task's changes. */
function aside<T>(work: () => T): T {
  const { meter, allowance, dialect, depth, depthMark, pauseDue, sliceEnd } = machine;
  const host = { print: refuse, now: refuse, randomBytes: refuse };
  meter.journal?.undo();
  machine.meter = new Meter(host, Infinity, Infinity, Infinity);
  machine.allowance = machine.sliceEnd = Infinity;
  machine.dialect = DIALECTS.python;
  machine.pauseDue = false;
  try {
    return work();
  } finally {
    machine.meter.journal?.undo();
    meter.journal?.redo();
    Object.assign(machine, { meter, allowance, dialect, depth, depthMark, pauseDue, sliceEnd });
    machine.fuel = -1;
  }
}

const snapshots = new Map<NativeModule, Snapshot | string>();

/** The module's snapshot, or else the reason why each task must run its top level itself. */
export function standardSnapshot(
  module: NativeModule,
  runAlone: (module: NativeModule) => Imports,
): Snapshot | string {
  let snapshot = snapshots.get(module);
  if (snapshot !== undefined) return snapshot;
  // A module that this one imports, and that imports it back, makes a copy for its own snapshot.
  snapshots.set(module, "it is being built");
  try {
    snapshot = aside(() => {
      const imports = runAlone(module);
      return journal().patched ? "it changes another module, or its class" : Snapshot.of(imports);
    });
  } catch (thrown) {
    if (!(thrown instanceof Halt) || thrown.kind !== "stopped") {
      // The importer may only have been deep in the stack. Its own run raises any lasting error.
      snapshots.delete(module);
      return "it raises an exception";
    }
    snapshot = thrown.message;
  }
  snapshots.set(module, snapshot);
  return snapshot;
}
