import { invalidField, messageOf } from "@/lib/kernel/base/errors";
import { type DataDict, dictEntries, typeNameOf } from "@/lib/kernel/data/dict";
import { stringifyJson } from "@/lib/kernel/data/json";
import { sizeOf } from "@/lib/kernel/data/size";
import { SIGN_DATA, SIGN_JWT } from "../declarations/signer";
import { defineTool } from "../define-tool";
import type { BuiltInTool } from "../tool";
import type { ConnectionAccess } from "./connection-access";

const MAX_DATA_BYTES = 10 * 1024 * 1024;
const MAX_JSON_BYTES = 64 * 1024;
/** These decide how a token is signed. */
const RESERVED_HEADERS = ["alg", "b64", "crit"];

function jsonOf(value: DataDict, field: string): string {
  if (sizeOf(value, MAX_JSON_BYTES) > MAX_JSON_BYTES)
    throw invalidField(field, "Give at most 64 KiB");
  try {
    return stringifyJson(value);
  } catch (error) {
    throw invalidField(field, messageOf(error));
  }
}

/** An agent that holds a signature can write with it elsewhere, so the MCP policy counts it as a write. */
function asWriteForAgents(tool: BuiltInTool): BuiltInTool {
  return {
    ...tool,
    readOnly: false,
    prepare: async (args, context) => ({
      ...(await tool.prepare(args, context)),
      mutates: context.policy !== undefined,
    }),
  };
}

export function signerTools(access: ConnectionAccess): BuiltInTool[] {
  const sign = defineTool(SIGN_DATA, ({ connection, data, encoding }, context) => {
    const bytes = typeof data === "string" ? Buffer.from(data) : data;
    if (!(bytes instanceof Uint8Array)) {
      throw invalidField("data", `Give a string or bytes, not ${typeNameOf(data)}`);
    }
    if (bytes.length > MAX_DATA_BYTES) throw invalidField("data", "Give at most 10 MiB");
    return {
      connection,
      audit: { bytes: bytes.length },
      run: () =>
        access.use(connection, "signer", context, async (driver) =>
          (await driver.sign(bytes)).toString(encoding),
        ),
    };
  });

  const jwt = defineTool(SIGN_JWT, ({ connection, claims, headers = {} }, context) => {
    const payload = jsonOf(claims, "claims");
    const header = JSON.parse(jsonOf(headers, "headers")) as Record<string, unknown>;
    const reserved = RESERVED_HEADERS.find((name) => name in header);
    if (reserved) throw invalidField("headers", `"${reserved}" is not the script's to set`);
    return {
      connection,
      audit: { claims: dictEntries(claims).map(([name]) => name) },
      run: () => access.use(connection, "signer", context, (driver) => driver.jwt(payload, header)),
    };
  });

  return [sign, jwt].map(asWriteForAgents);
}
