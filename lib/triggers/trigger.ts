/*
 * A trigger is a way in to a script: an endpoint, a schedule, an MCP tool.
 *
 * Each one wires itself from a `TriggerHost`, and describes itself as a `Trigger`. The rest of
 * Portico knows no trigger by name. The server, the guards on saving and deleting, export and
 * import, `manage_script` and the Overview all go through the list of them. A trigger calls a
 * script with `scripts.call`, which also counts the call and keeps its failure.
 */
import type { z } from "zod";
import type { Audit } from "@/lib/access/audit/audit-event";
import type { ApiKeys } from "@/lib/access/identity/api-keys";
import type { Authenticator } from "@/lib/access/identity/authenticator";
import type { Users } from "@/lib/access/identity/users";
import type { SecretStore } from "@/lib/access/secrets/secret-store";
import type { Authenticate } from "@/lib/kernel/api/rest";
import type { Core } from "@/lib/kernel/core";
import type { Transaction } from "@/lib/kernel/db/database";
import type { Route } from "@/lib/kernel/http/records";
import type { ConcernSource } from "@/lib/kernel/operations/attention";
import type { Caller, Invoker } from "@/lib/kernel/operations/invoker";
import type { OperationTable, RouteKey } from "@/lib/kernel/operations/operation";
import type { Connections } from "@/lib/platform/connections/connections";
import type { Gate } from "@/lib/platform/gate";
import type { Activity } from "@/lib/scripts/activity/activity";
import type { Alerts } from "@/lib/scripts/alerts/alerts";
import type { ScriptOperations } from "@/lib/scripts/authoring/operations";
import type { ScriptFunction } from "@/lib/scripts/schemas";
import type { Handlers, Scripts, ScriptUse } from "@/lib/scripts/types";

/** What a trigger is built from. */
export interface TriggerHost {
  core: Core;
  invoker: Invoker<ScriptOperations>;
  identity: {
    audit: Audit;
    users: Users;
    keys: ApiKeys;
    authenticator: Authenticator;
    authenticate: Authenticate;
  };
  platform: { gate: Gate; secrets: SecretStore; connections: Connections };
  scripts: Scripts;
  activity: Activity;
  alerts: Alerts;
}

export interface Trigger {
  /** Its name in a script's `uses` and in an exported `.json`, such as `endpoint`. */
  kind: string;
  /** What messages call one, such as "MCP tool". */
  noun: string;
  /**
   * Which functions of these scripts it calls. A save that drops one is refused, and so is deleting
   * the script. Read through `db` alone: it may be the transaction of that save.
   */
  uses(scriptIds: readonly string[], db: Transaction): Promise<TriggerUse[]>;
  /** Its part of the REST API. */
  operations: OperationTable;
  /** What it serves outside the REST API. */
  routes?: Route[];
  /** Its commands in `manage_script`, with the line that explains them to an agent. */
  commands?: { summary: string; byName: Record<string, Command> };
  /** Its part of a script's exported `.json`, under its `kind`. */
  settings?: ScriptSettings;
  /** For a trigger that is not set up script by script: its own file in an exported folder. */
  file?: SharedFile;
  /** What it puts on the Overview. */
  attention?: ConcernSource;
  /** Runs when requests are served, and not for a command such as `portico export`. */
  start?(): void | Promise<void>;
  /** Runs when a stop begins, before the requests in flight are awaited. */
  drain?(): void;
  stop?(): void | Promise<void>;
}

export type TriggerFactory = (host: TriggerHost) => Trigger;

export type TriggerUse = Omit<ScriptUse, "kind" | "noun"> & Partial<Pick<ScriptUse, "noun">>;

/** A use that an import is about to make, which has no script id yet. */
export type PlannedUse = Pick<TriggerUse, "name" | "function" | "takesRequest" | "whyNotChanged">;

/** One command of `manage_script`, as the REST operations that it stands for. */
export interface Command {
  mutates: boolean;
  /** For the script that the call names. Each gets its own fields, and is skipped with none. */
  ofScript?: RouteKey[];
  /** When the call names no script. */
  general?: RouteKey;
}

/** How one script's settings for a trigger are exported and imported. */
export interface ScriptSettings<Settings extends object = object> {
  schema: z.ZodType<Settings>;
  /** An import sends the settings to `PUT` on this path, and removes them with `DELETE`. */
  path: `/portal/scripts/{id}/${string}`;
  read(scriptId: string): Promise<Settings | undefined>;
  /** One for each function that the settings call, all under one name. */
  use(settings: Settings): PlannedUse | PlannedUse[];
  /** For an endpoint: what the tests of an imported script are held to. */
  handlers?(settings: Settings): Handlers;
  /** The lines of an import's report, for making these settings and for removing them. */
  describe(settings: Settings): { set: string; remove: string };
  /** Throws what `PUT` would, so that an import can refuse before it changes anything. */
  check?(settings: Settings): void | Promise<unknown>;
  /** Present when two scripts cannot have uses of the same name. */
  uniqueNames?: { isTaken(name: string): Promise<boolean>; refusal(name: string): string };
}

/** One change that an import makes. */
export interface ImportStep {
  /** For the report. Empty for a step that only makes way for another. */
  lines: string[];
  run(): Promise<unknown>;
}

export interface SharedFile<Content = unknown> {
  name: string;
  schema: z.ZodType<Content>;
  read(): Promise<Content>;
  /** What the file declares, by the names that a report uses, such as `tool lookup`. */
  entriesOf(content: Content): Map<string, unknown>;
  /**
   * `wanted` is undefined when the folder lacks the file. An entry that it leaves out is removed if
   * it calls one of `scripts`, which are paths.
   */
  plan(
    wanted: Content | undefined,
    scripts: readonly string[] | "all",
    call: Caller,
  ): Promise<SharedFilePlan>;
}

export interface SharedFilePlan {
  /** The entries that the folder decides. One that is added or removed is undefined on one side. */
  entries: { name: string; current: unknown; wanted: unknown }[];
  /** What goes on calling the script of this path while the import saves it. */
  usesOf(path: string): PlannedUse[];
  /** Warnings, given the functions that each script will have after the import. */
  notes(functionsOf: FunctionsOf): Promise<string[]>;
  /** Taken before any script is saved. */
  before: ImportStep[];
  /** Taken after all are. */
  after: ImportStep[];
}

export type FunctionsOf = (project: string, name: string) => Promise<readonly ScriptFunction[]>;
