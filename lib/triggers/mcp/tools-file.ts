import { isDeepStrictEqual } from "node:util";
import { defines } from "@/lib/scripts/running/entry-points";
import { pathOf } from "@/lib/scripts/store";
import type { FunctionsOf, ImportStep, PlannedUse, SharedFile } from "@/lib/triggers/trigger";
import { kindOf, uriOf, whyUriCannotCall } from "./declared/content-fields";
import { declarationSchema, functionOf, nameOf } from "./declared/declaration";
import { calledIn } from "./declared/registration";
import { guardOf, schemaOf, whyUncallable } from "./declared/schema-fit";
import type { SchemaFollower } from "./declared/schema-follower";
import { mcpSettings } from "./settings";
import type { SettingsStore } from "./settings-store";

const FILE_NAME = "tools.json";

interface ToolPlan {
  /** The declarations that stay in force while scripts are saved. */
  meanwhile: unknown[];
  afterwards: unknown[];
  changes: string[];
  /** The declarations that the folder has, or removes. */
  decided: unknown[];
}

/** The path of the script that a declaration calls. */
function scriptOf(declaration: unknown): string | undefined {
  const reference = functionOf(declaration);
  return reference && pathOf({ project: reference.project, name: reference.script });
}

function labelOf(declaration: unknown): string {
  return `${kindOf(declaration)} ${nameOf(declaration)}`;
}

function toolUses(path: string, declarations: readonly unknown[]): PlannedUse[] {
  return declarations
    .filter((declaration) => scriptOf(declaration) === path)
    .map((declaration) => ({
      name: nameOf(declaration),
      function: functionOf(declaration)?.function ?? "",
      whyNotChanged: guardOf(declaration),
    }));
}

function includes(declarations: readonly unknown[], wanted: unknown): boolean {
  return declarations.some((declaration) => isDeepStrictEqual(declaration, wanted));
}

/** A schema that is about to be replaced must not refuse the save that goes with the new one. */
function whileSaving(current: readonly unknown[], afterwards: readonly unknown[]): unknown[] {
  const callOf = (declaration: unknown): unknown => [
    functionOf(declaration),
    schemaOf(declaration),
  ];
  const [called, calls] = [afterwards.map(functionOf), afterwards.map(callOf)];
  return current
    .filter((each) => includes(called, functionOf(each)))
    .map((each) =>
      schemaOf(each) && !includes(calls, callOf(each))
        ? { ...(each as object), inputSchema: null }
        : each,
    );
}

/** The folder decides the tools that it names and those of its own scripts. The rest stay. */
function planTools(
  current: unknown[],
  tools: unknown[] | undefined,
  scripts: readonly string[] | "all",
): ToolPlan {
  if (!tools) return { meanwhile: current, afterwards: current, changes: [], decided: [] };
  const names = new Set(tools.map(nameOf));
  const isOwn = (each: unknown): boolean =>
    scripts === "all" || scripts.includes(scriptOf(each) ?? "");
  const others = current.filter((each) => !names.has(nameOf(each)) && !isOwn(each));
  const removed = current.filter((each) => !names.has(nameOf(each)) && !others.includes(each));
  const changes = [
    ...removed.map((each) => `${labelOf(each)}: remove`),
    ...tools.filter((each) => !includes(current, each)).map((each) => `${labelOf(each)}: declare`),
  ];
  const afterwards = changes.length > 0 ? [...tools, ...others] : current;
  return {
    meanwhile: whileSaving(current, afterwards),
    afterwards,
    changes,
    decided: [...removed, ...tools],
  };
}

/** A URI that is about to be replaced must not refuse the save that goes with the new one. */
function withoutReplacedUris(current: unknown[], afterwards: unknown[]): unknown[] {
  const readOf = (each: unknown): unknown => [functionOf(each), uriOf(each)];
  const reads = afterwards.map(readOf);
  return current.filter((each) => !uriOf(each) || includes(reads, readOf(each)));
}

function entriesOf(declarations: readonly unknown[]): Map<string, unknown> {
  return new Map(declarations.map((each) => [labelOf(each), each]));
}

/** A bad declaration is stored and refused on its own, so an export may hold one. */
async function whyNotServed(
  declaration: unknown,
  functionsOf: FunctionsOf,
  isFollowing: boolean,
): Promise<string | undefined> {
  const reason = declarationSchema.safeParse(declaration).error?.issues[0];
  if (reason) return `${reason.path.join(".")}: ${reason.message}`;
  const { project = "", script = "", function: name = "" } = functionOf(declaration) ?? {};
  const functions = await functionsOf(project, script);
  if (!defines(functions, name)) return `There is no ${script}.${name} in ${project}`;
  const [schema, signature] = [schemaOf(declaration), calledIn(declaration, functions)];
  if (signature && uriOf(declaration)) return whyUriCannotCall(declaration, signature);
  return schema && signature && !isFollowing ? whyUncallable(schema, signature) : undefined;
}

/** The declared tools, as one file of an exported folder. */
export function toolsFile(store: SettingsStore, follower: SchemaFollower): SharedFile<unknown[]> {
  return {
    name: FILE_NAME,
    schema: mcpSettings.shape.scripting.unwrap().shape.endpoints,
    read: async () => (await store.get()).settings.scripting.endpoints,
    entriesOf,
    async plan(wanted, scripts, call) {
      const { settings } = await store.get();
      const declared = settings.scripting.endpoints;
      const { tools, following, behind, afterSaves } = await follower.forImport(
        wanted ?? [],
        declared,
      );
      const {
        meanwhile: kept,
        afterwards,
        changes,
        decided,
      } = planTools(declared, wanted && tools, scripts);
      const meanwhile = withoutReplacedUris(kept, afterwards);
      const called = declared.map(functionOf);
      const staying = afterwards.filter((each) => includes(called, functionOf(each)));
      const [now, then] = [entriesOf(declared), entriesOf(afterwards)];
      const declare = (endpoints: unknown[], lines: string[]): ImportStep => ({
        lines,
        run: async () =>
          call("PUT /admin/settings/mcp", {
            ...settings,
            scripting: { endpoints: await afterSaves(endpoints) },
          }),
      });
      return {
        entries: [...entriesOf(decided).keys()].map((name) => ({
          name,
          current: now.get(name),
          wanted: then.get(name),
        })),
        usesOf: (path) => toolUses(path, staying),
        before: isDeepStrictEqual(meanwhile, declared) ? [] : [declare(meanwhile, [])],
        after: changes.length > 0 ? [declare(afterwards, changes)] : [],
        async notes(functionsOf) {
          const notes = behind.map(
            (name) =>
              `${FILE_NAME}: the schema of ${name} is that of an earlier signature, so it follows the function. Export again to update it.`,
          );
          for (const added of afterwards.filter((each) => !includes(declared, each))) {
            const why = await whyNotServed(added, functionsOf, following.has(added));
            if (why) notes.push(`${FILE_NAME}: the ${labelOf(added)} will not be served. ${why}.`);
          }
          if (changes.length > 0 && !settings.providers.scripting) {
            notes.push("Declared tools are switched off here: see Admin > Settings > MCP.");
          }
          return notes;
        },
      };
    },
  };
}
