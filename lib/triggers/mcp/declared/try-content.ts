import { ProtocolError } from "@modelcontextprotocol/server";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { DataRecord } from "@/lib/kernel/data/data";
import { stringifyJson } from "@/lib/kernel/data/json";
import type { RequestContext } from "../core/entries";
import { splitTemplate } from "../core/uri-template";
import type { AnyView } from "../core/view";
import type { Accepted } from "./registration";

function fillIn(template: string, values: Map<string, string>): string {
  const filled = splitTemplate(template).parts.map((part, place) => {
    if (place % 2 === 0) return part;
    const value = values.get(part);
    if (!value) throw new PorticoError("invalid_input", `${template} needs a value for ${part}.`);
    return encodeURIComponent(value.toWellFormed());
  });
  return filled.join("");
}

/** Reads a resource or gets a prompt as a client would, and gives the answer as JSON. */
export async function tryContent(
  view: AnyView,
  { name, uri }: Accepted,
  args: DataRecord,
  context: RequestContext,
): Promise<string> {
  const texts = Object.entries(args).map(
    ([key, value]) => [key, typeof value === "string" ? value : stringifyJson(value)] as const,
  );
  try {
    return JSON.stringify(
      uri
        ? await view.readResource(fillIn(uri, new Map(texts)), context)
        : await view.getPrompt(name, Object.fromEntries(texts), context),
    );
  } catch (error) {
    if (!(error instanceof ProtocolError)) throw error;
    throw new PorticoError("invalid_input", error.message);
  }
}
