import { messageOf, PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { dictEntries, isDict } from "@/lib/kernel/data/dict";
import { makingPlain, parsingJson } from "@/lib/kernel/data/json";
import { inSlices, type Work } from "@/lib/kernel/data/slices";
import type { HttpRequest } from "@/lib/kernel/http/records";
import type { Operation } from "@/lib/kernel/operations/operation";

const MAX_BODY_BYTES = 1024 * 1024;
const utf8 = new TextDecoder("utf-8", { fatal: true });

function* parseBody(body: Buffer): Work<Data> {
  try {
    return yield* parsingJson(utf8.decode(body));
  } catch (error) {
    throw new PorticoError("invalid_input", `The body is not JSON in UTF-8: ${messageOf(error)}`);
  }
}

function* readFields(body: Buffer, exactFields: readonly string[]): Work<Record<string, unknown>> {
  const parsed = yield* parseBody(body);
  if (!isDict(parsed)) throw new PorticoError("invalid_input", "The body must be a JSON object.");
  const fields: [string, unknown][] = [];
  for (const [name, value] of dictEntries(parsed) as [string, Data][]) {
    fields.push([name, exactFields.includes(name) ? value : yield* makingPlain(value)]);
    yield;
  }
  return Object.fromEntries(fields);
}

/** The query or the body. A body is JSON whatever its type says, since `curl -d` says otherwise. */
export async function readInput(
  request: HttpRequest,
  {
    exactFields = [],
    maxBodyBytes = MAX_BODY_BYTES,
  }: Pick<Operation, "exactFields" | "maxBodyBytes">,
): Promise<Record<string, unknown>> {
  if (["GET", "HEAD", "DELETE"].includes(request.method)) {
    const given = [...new URLSearchParams(request.query)].filter(([, value]) => value !== "");
    return Object.fromEntries(given);
  }
  const body = await request.readBody(maxBodyBytes);
  return body.length === 0 ? {} : inSlices(readFields(body, exactFields));
}
