import { invalidField, PorticoError } from "@/lib/kernel/base/errors";
import type { Data, DataRecord } from "@/lib/kernel/data/data";
import { toPlain } from "@/lib/kernel/data/json";
import type { Invoker } from "@/lib/kernel/operations/invoker";
import type { OperationTable, RouteKey } from "@/lib/kernel/operations/operation";
import type { Page } from "@/lib/kernel/operations/schemas";
import { builtIn, type CallContext, type BuiltInTool } from "@/lib/platform/tool";
import { DEFAULT_PROJECT, type ReferenceEntry, type ScriptSummary } from "@/lib/scripts/schemas";
import type { Command, Trigger } from "@/lib/triggers/trigger";
import { helpOn } from "./script-help";
import { commandsOf, VALIDATE_SOURCE } from "./script-commands";
import { fieldsOf, inputSchemaOf } from "./script-fields";
import { toData } from "./to-data";

const DESCRIPTION = `Write, test and publish Starlark or Python scripts. Call {"command": "help"} first: it is the whole manual.
Name a script with name (and project, unless it is "default").
- create (name, source, language?), update (source and/or description, status, shared), get, list, diff, delete. A save runs the script's test_* functions, and is refused with line and column if anything fails.
- projects lists your projects and their editors, who share its scripts. An administrator replaces them with set_editors (project, users, roles).
- validate checks a source without running it. run_draft runs unsaved source: main(), any other function (function, args), or handle(req) when given a request. It stops before any write unless allow_writes is set.
- failures lists failed calls, get_failure (failure_id) reads one, and replay (failure_id, source?) repeats it on a fix and never writes.`;

type Invoke = (route: RouteKey, input: Record<string, Data | undefined>) => Promise<unknown>;

/** The list holds only what the caller may see, so someone else's script is simply not found. */
async function findScriptId(
  invoke: Invoke,
  selector: Record<string, Data | undefined>,
): Promise<string | undefined> {
  const { items } = (await invoke("GET /portal/scripts", selector)) as Page<ScriptSummary>;
  const found =
    items.length > 1 ? items.find(({ project }) => project === DEFAULT_PROJECT) : items[0];
  if (found || items.length === 0) return found?.id;
  throw invalidField(
    "project",
    `Say which is meant: ${items.map(({ project }) => project).join(", ")}`,
  );
}

/** Gives each of a command's operations the fields that are its own. */
function share(
  fields: DataRecord,
  routes: RouteKey[],
  operations: OperationTable,
): [RouteKey, DataRecord][] {
  if (routes.length === 1) return routes.map((route) => [route, fields]);
  const takes = routes.map((route) => fieldsOf(operations, route));
  const stranger = Object.keys(fields).find((name) => !takes.some((own) => name in own));
  if (stranger !== undefined) throw invalidField(stranger, "This command has no such field");
  const shares = routes
    .map((route, at): [RouteKey, DataRecord] => [
      route,
      Object.fromEntries(Object.entries(fields).filter(([name]) => name in (takes[at] ?? {}))),
    ])
    .filter(([, own]) => Object.keys(own).length > 0);
  if (shares.length > 0) return shares;
  throw new PorticoError(
    "invalid_input",
    "Give something to change, such as source or description.",
  );
}

async function perform(
  command: string,
  { ofScript, general }: Command,
  args: DataRecord,
  invoke: Invoke,
  operations: OperationTable,
): Promise<unknown> {
  if (command === "help") {
    const { items } = (await invoke("GET /portal/reference", {
      language: args.language,
    })) as Page<ReferenceEntry>;
    return { help: helpOn(typeof args.topic === "string" ? args.topic : "", items) };
  }
  const { id, name, project, owner_email, ...fields } = args;
  if (general?.includes("{project}")) return invoke(general, args);
  // A path such as a run's names its own subject, and needs no script.
  if (general && !ofScript) return invoke(general, general.includes("{") ? fields : args);
  if (id === undefined && name === undefined) {
    if (general) return invoke(general, args);
    throw invalidField("name", "Say which script");
  }
  const scriptId = id ?? (await findScriptId(invoke, { name, project, owner_email }));
  if (scriptId === undefined) {
    // A source is often checked under the name that it is about to be created with.
    if (command === "validate" && fields.source)
      return invoke(VALIDATE_SOURCE, { ...fields, project });
    throw new PorticoError("not_found", "There is no such script. The list command shows yours.");
  }
  let answer = {};
  for (const [route, own] of share(fields, ofScript ?? [], operations)) {
    answer = { ...answer, ...((await invoke(route, { ...own, id: scriptId })) as object) };
  }
  return answer;
}

/** An adapter over the REST operations: it has no rules of its own. */
export function manageScript(
  invoker: Invoker,
  triggers: readonly Trigger[],
  baseUrl: () => string,
): BuiltInTool {
  const operations = invoker.table;
  const commands = commandsOf(triggers);
  const summaries = triggers.flatMap((trigger) => trigger.commands?.summary ?? []);

  function invokerFor({ actor, sessionId }: CallContext): Invoke {
    // The gate has let a narrow credential through, which the REST API itself never would.
    const caller = { ...actor, reach: undefined };
    return (route, input) => {
      const exact = operations[route]?.exactFields ?? [];
      const fields = Object.entries(input).flatMap(([name, value]): [string, unknown][] =>
        value === undefined ? [] : [[name, exact.includes(name) ? value : toPlain(value)]],
      );
      return invoker.invoke(route, Object.fromEntries(fields), caller, {
        requestId: sessionId,
        baseUrl: baseUrl(),
      });
    };
  }

  return {
    ...builtIn("manage_script"),
    description: [DESCRIPTION, ...summaries].join("\n- "),
    inputSchema: inputSchemaOf(commands, operations),
    readOnly: false,
    scriptAccess: "reads",
    prepare({ command: given, ...args }, context) {
      // A script's call comes with no schema check before it.
      if (typeof given !== "string" || !Object.hasOwn(commands, given)) {
        throw invalidField("command", `Use one of ${Object.keys(commands).join(", ")}`);
      }
      const command = commands[given] as Command;
      const named = ["id", "name", "project"].filter((field) => typeof args[field] === "string");
      return {
        mutates: command.mutates,
        audit: {
          command: given,
          ...Object.fromEntries(
            named.map((field) => [field, (args[field] as string).slice(0, 64)]),
          ),
        },
        run: async () =>
          toData(await perform(given, command, args, invokerFor(context), operations)),
      };
    },
  };
}
