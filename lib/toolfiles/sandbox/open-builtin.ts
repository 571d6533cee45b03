import {
  after,
  builtin,
  callWithKeywords,
  type Dict,
  error,
  host,
  type Outcome,
  type Program,
  type Value,
} from "@/lib/engine/language";
import type { FileRun } from "./host-module";
import { ownModule } from "./imports";

/** The work is in python/_files.py, which only a script that opens a file pays to load. */
function open(args: Value[], keywords: Dict): Outcome {
  const { linked, task } = host() as FileRun;
  const refusal = linked.whyWithheld("pathlib");
  if (refusal) throw error("PermissionError", `open() goes with pathlib, and ${refusal}`);
  const found = task.importName(ownModule("_files") as Program, "_files", "open");
  return after(found, (implementation) => callWithKeywords(implementation, args, keywords));
}

export const OPEN = builtin(
  "open(*args, **kwargs)",
  'Opens a file, as open(file, mode="r", buffering=-1, encoding=None, errors=None, newline=None). ' +
    "The mode is r, w, a or x, with b for bytes.",
  open,
);
