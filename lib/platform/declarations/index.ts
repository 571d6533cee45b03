import type { Family } from "@/lib/platform/connections/driver";
import type { ToolDeclaration } from "./declaration";
import { SEND_EMAIL } from "./email";
import { HTTP_REQUEST } from "./http";
import { KV_DELETE, KV_GET, KV_INCREMENT, KV_LIST, KV_SET } from "./kv";
import { ASK, ENQUEUE, SIGNAL, SLEEP, WAIT } from "./runs";
import { SIGN_DATA, SIGN_JWT } from "./signer";
import { SQL_EXECUTE, SQL_QUERY, TRANSACTION_FUNCTION } from "./sql";

export const PLATFORM_TOOLS: readonly ToolDeclaration[] = [
  SQL_QUERY,
  SQL_EXECUTE,
  HTTP_REQUEST,
  SEND_EMAIL,
  SIGN_DATA,
  SIGN_JWT,
  KV_GET,
  KV_SET,
  KV_DELETE,
  KV_LIST,
  KV_INCREMENT,
  ENQUEUE,
  SLEEP,
  WAIT,
  SIGNAL,
  ASK,
];

/** The groups of functions inside `platform`, such as `platform.kv`, each with its help. */
export const PLATFORM_GROUPS: Readonly<Record<string, string>> = {
  kv: "This script's durable keys and values, shared by all replicas.",
};

const KINDS_BY_FAMILY: Record<Family, readonly string[]> = {
  sql: ["local", "postgres", "mysql"],
  http: ["http"],
  smtp: ["smtp"],
  signer: ["signer"],
};

export interface PlatformFunction {
  tool: string;
  /** Such as `platform.kv`. */
  module: string;
  /** Such as `platform.kv.get`. */
  path: string;
  /** Such as `get(key, default=None)`. */
  header: string;
  help: string;
  connection?: { position: number; kinds: readonly string[] };
}

function functionOf({ name, script, connection }: ToolDeclaration): PlatformFunction[] {
  if (!script) return [];
  const [path = "", parameters = ""] = script.header.split(/[()]/);
  const module = path.slice(0, path.lastIndexOf("."));
  const position = parameters.split(", ").findIndex((each) => /^connection\b/.test(each));
  return [
    {
      tool: name,
      module,
      path,
      header: script.header.slice(module.length + 1),
      help: script.help,
      connection: connection && { position, kinds: KINDS_BY_FAMILY[connection] },
    },
  ];
}

export const PLATFORM_FUNCTIONS: readonly PlatformFunction[] = PLATFORM_TOOLS.flatMap(functionOf);

/** The tool behind each function of `platform`. */
export const TOOL_BY_FUNCTION: ReadonlyMap<string, string> = new Map(
  PLATFORM_FUNCTIONS.map(({ path, tool }) => [path, tool]),
);

/** For each tool that uses a connection, the place of that argument in its function. */
export const CONNECTION_POSITIONS: ReadonlyMap<string, number> = new Map(
  PLATFORM_FUNCTIONS.flatMap(({ tool, connection }) =>
    connection ? [[tool, connection.position]] : [],
  ),
);

/** For each function that uses a connection, the kinds that it takes. */
export const CONNECTION_KINDS: ReadonlyMap<string, readonly string[]> = new Map<
  string,
  readonly string[]
>(
  PLATFORM_FUNCTIONS.flatMap(({ path, connection }) =>
    connection ? [[path, connection.kinds]] : [],
  ),
).set(TRANSACTION_FUNCTION.path, KINDS_BY_FAMILY.sql);

/** Each tool's name, or one pattern for all the tools of a module such as `platform.kv`. */
export const TOOL_PATTERNS: readonly string[] = [
  ...new Set(
    PLATFORM_FUNCTIONS.map(({ tool, module }) =>
      module === "platform" ? tool : tool.replace(/_.*/, "_*"),
    ),
  ),
];
