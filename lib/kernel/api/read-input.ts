import { messageOf, PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { dictEntries, isDict } from "@/lib/kernel/data/dict";
import { parseJson, toPlain } from "@/lib/kernel/data/json";
import type { HttpRequest } from "@/lib/kernel/http/records";
import type { Operation } from "@/lib/kernel/operations/operation";

const MAX_BODY_BYTES = 1024 * 1024;
const utf8 = new TextDecoder("utf-8", { fatal: true });

function parseBody(body: Buffer): Data {
  try {
    return parseJson(utf8.decode(body));
  } catch (error) {
    throw new PorticoError("invalid_input", `The body is not JSON in UTF-8: ${messageOf(error)}`);
  }
}

/** The query or the body. A body is JSON whatever its type says, since `curl -d` says otherwise. */
export async function readInput(
  request: HttpRequest,
  { exactFields = [] }: Pick<Operation, "exactFields">,
): Promise<Record<string, unknown>> {
  if (["GET", "HEAD", "DELETE"].includes(request.method)) {
    const given = [...new URLSearchParams(request.query)].filter(([, value]) => value !== "");
    return Object.fromEntries(given);
  }
  const body = await request.readBody(MAX_BODY_BYTES);
  if (body.length === 0) return {};
  const parsed = parseBody(body);
  if (!isDict(parsed)) throw new PorticoError("invalid_input", "The body must be a JSON object.");
  const fields = dictEntries(parsed).map(([name, value]): [string, unknown] => [
    name as string,
    exactFields.includes(name as string) ? value : toPlain(value),
  ]);
  return Object.fromEntries(fields);
}
