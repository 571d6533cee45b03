import type { Data } from "@/lib/kernel/data/data";
import { isDict } from "@/lib/kernel/data/dict";
import { MIB } from "@/lib/engine/executor/job";
import { toResult } from "@/lib/engine/executor/task-execution";
import {
  after,
  type Builtin,
  builtin,
  defineModule,
  host,
  type Outcome,
  typeError,
  typeName,
  type Value,
} from "@/lib/engine/language";
import {
  PLATFORM_FUNCTIONS,
  PLATFORM_GROUPS,
  type PlatformFunction,
} from "@/lib/platform/declarations";
import { HTTP_REQUEST } from "@/lib/platform/declarations/http";
import { isTransactionStep } from "@/lib/platform/declarations/sql";
import { askWith, requireString } from "./arguments";
import { readHttpAnswer } from "./http-answer";
import { withDatesMarked } from "./mark-dates";
import { surroundings } from "./surroundings";
import { TRANSACTION } from "./transaction";

const OUTPUT_LIMIT = { maxBytes: 100 * MIB };

function readerOf(tool: Value): { read?: typeof readHttpAnswer } {
  return tool === HTTP_REQUEST.name ? { read: readHttpAnswer } : {};
}

/** A function whose parameters are a tool's arguments. One that is None is left out. */
function toolFunction({ tool, header, help }: PlatformFunction): Builtin {
  const declared = builtin(header, help, (...values: (Value | undefined)[]) => {
    const { names } = declared.signature;
    const given = names.map((_name, index) => values[index] ?? null);
    return askWith(
      "tool",
      given,
      (data) => {
        const args: Record<string, Data> = {};
        names.forEach((name, index) => {
          if (data[index] != null) args[name] = data[index];
        });
        return [tool, args];
      },
      readerOf(tool),
    );
  });
  return declared;
}

function toolFunctions(module: string): Builtin[] {
  return PLATFORM_FUNCTIONS.filter((each) => each.module === module).map(toolFunction);
}

function callTool(tool: Value, given: Value | undefined): Outcome {
  return askWith(
    "tool",
    [given ?? null],
    ([data]) => {
      const args = data ?? {};
      if (!isDict(args)) throw typeError(`args must be a dict, not ${typeName(given ?? null)}`);
      const name = requireString(tool, "tool");
      if (isTransactionStep(name)) throw typeError(`Use platform.transaction in place of ${name}`);
      return [name, args];
    },
    readerOf(tool),
  );
}

function exportRows(name: Value, rows: Value, format: Value | undefined): Outcome {
  const named = requireString(name, "name");
  const kind = format == null ? undefined : requireString(format, "format");
  const send = (content: Value): Outcome =>
    askWith(
      "export",
      [content],
      ([data = null]) => [named, data, kind ?? (data instanceof Uint8Array ? "bytes" : "csv")],
      OUTPUT_LIMIT,
    );
  return kind === "xlsx" ? after(withDatesMarked(rows), send) : send(rows);
}

/** Version 4, from the run's own randomness, so that a replay gives the same one. */
function uuid(): string {
  const bytes = Buffer.from(host().randomBytes(16));
  bytes.writeUInt8((bytes.readUInt8(6) & 0x0f) | 0x40, 6);
  bytes.writeUInt8((bytes.readUInt8(8) & 0x3f) | 0x80, 8);
  return bytes.toString("hex").replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

export const GROUP_MODULES = Object.fromEntries(
  Object.entries(PLATFORM_GROUPS).map(([group, doc]) => {
    const name = `platform.${group}`;
    return [group, defineModule({ name, doc, functions: toolFunctions(name) })];
  }),
);

export const PLATFORM = defineModule({
  name: "platform",
  doc: "Databases, HTTP, e-mail, state and outputs. Every call is authorized and audited.",
  values: GROUP_MODULES,
  functions: [
    ...toolFunctions("platform"),
    TRANSACTION,
    builtin(
      "call(tool, args=None)",
      'Calls a tool by name, such as "mcp_status", with a dict of arguments.',
      callTool,
    ),
    builtin("result(value)", "Sets the result of this run or draft.", (value: Value) =>
      after(toResult(value), (result) => {
        surroundings().result = result;
        return null;
      }),
    ),
    builtin(
      "export(name, rows, format=None)",
      "In a run, stores a new version of a downloadable output: csv, xlsx, json, markdown, text, html or bytes. The default is csv for rows, and bytes for bytes.",
      exportRows,
    ),
    builtin(
      "publish_data(name, data)",
      'In a run, replaces the JSON in the id="data" element of an html output.',
      (name: Value, data: Value) =>
        askWith(
          "publish_data",
          [data],
          ([sent = null]) => [requireString(name, "name"), sent],
          OUTPUT_LIMIT,
        ),
    ),
    builtin("now()", "The time in RFC 3339 UTC, such as 2026-03-01T09:00:00.000Z.", () =>
      new Date(host().now()).toISOString(),
    ),
    builtin("uuid()", "A new random UUID, as a string.", uuid),
  ],
});
