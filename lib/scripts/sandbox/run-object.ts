import { builtin, defineProperties, Obj, Type } from "@/lib/engine/language";
import { surroundings } from "./surroundings";

export const RUN_FIELDS = [
  builtin("params()", "The arguments that the run was given, as a frozen dict.", () =>
    surroundings().runField("params", {}),
  ),
  builtin("run_id()", "The id of this run, draft, request or tool call.", () =>
    surroundings().runField("runId"),
  ),
  builtin("fire_time()", "When the run was due, in RFC 3339 UTC. None outside a run.", () =>
    surroundings().runField("fireTime"),
  ),
  builtin(
    "caller()",
    "Who called, as a frozen dict with user_id, email and auth_type, or None.",
    () => surroundings().runField("caller"),
  ),
];

const RUN_TYPE = new Type("run", { doc: "What this run was started with." });
defineProperties(RUN_TYPE, RUN_FIELDS);

/** One object serves every run, since each field is read from the run whose turn it is. */
export const RUN = new Obj(RUN_TYPE);
