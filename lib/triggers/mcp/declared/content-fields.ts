/*
 * What makes a declaration a resource or a prompt.
 *
 * They are entries of the same list as tools, and share their names. So personas, keys, grants,
 * export, import and the guards on a script treat all three alike, and only serving them differs.
 */
import { z } from "zod";
import { invalidField, PorticoError } from "@/lib/kernel/base/errors";
import { isObject } from "@/lib/kernel/data/objects";
import type { ScriptFunction } from "@/lib/scripts/schemas";
import { splitTemplate, uriShape } from "../core/uri-template";
import type { Declaration } from "./declaration";
import { namedParameters, takesAny } from "./signature";

export const declarationKind = z.enum(["tool", "resource", "prompt"]);
export type DeclarationKind = z.output<typeof declarationKind>;

/** Strict clients refuse a whole list over one URI with a character that needs an escape. */
const URI = /^[a-z][a-z\d+.-]*:(?:[\w.~:/?#[\]@!$&'()*+,;=-]|%[\da-f]{2}|\{[a-z_]\w*\})+$/i;

export const contentFields = {
  kind: declarationKind.nullish().describe("Default: tool"),
  uri: z
    .string()
    .max(500)
    .regex(
      URI,
      "Write it as notes://today or orders://{id}, with a space or an accent percent-encoded",
    )
    .nullish()
    .describe("A resource's address. With a {parameter} in it, it is a template"),
  mimeType: z
    .string()
    .max(200)
    .regex(/^[\w.+-]+\/[\w.+-]+(;[ -~]+)?$/, "Write it as text/markdown")
    .nullish(),
};

const FOR_TOOLS = ["inputSchema", "discoverable", "keywords", "destructive", "approval"] as const;
const FOR_RESOURCES = ["uri", "mimeType"] as const;

/** The kind of an entry of the settings, whatever else may be wrong with the entry. */
export function kindOf(entry: unknown): DeclarationKind {
  return (isObject(entry) && declarationKind.safeParse(entry.kind).data) || "tool";
}

export function uriOf(entry: unknown): string | undefined {
  const isResource = isObject(entry) && entry.kind === "resource";
  return isResource && typeof entry.uri === "string" ? entry.uri : undefined;
}

/** Equal for two resources that would answer the same addresses. Undefined for any other entry. */
export function addressOf(entry: unknown): string | undefined {
  const uri = uriOf(entry);
  return uri && uriShape(uri);
}

/** Throws `invalid_input` for a field that the declaration's kind needs, or cannot have. */
export function checkKind(declaration: Declaration): void {
  const kind = kindOf(declaration);
  const foreign = [
    ...(kind === "tool" ? [] : FOR_TOOLS),
    ...(kind === "resource" ? [] : FOR_RESOURCES),
  ].find((field) => declaration[field]);
  if (foreign) throw invalidField(foreign, `A ${kind} cannot have it`);
  if (kind !== "tool" && declaration.readOnly === false) {
    throw invalidField("readOnly", `A ${kind} is always read-only`);
  }
  if (kind !== "resource") return;
  if (!declaration.uri) throw invalidField("uri", "A resource needs one, such as orders://{id}");
  const { names } = splitTemplate(declaration.uri);
  if (new Set(names).size < names.length || declaration.uri.includes("}{")) {
    throw invalidField("uri", "Name each parameter once, with some text between any two");
  }
}

/** Why no read of a resource could call its function, if none could. */
export function whyUriCannotCall(entry: unknown, signature: ScriptFunction): string | undefined {
  const uri = uriOf(entry);
  if (!uri) return undefined;
  const { names } = splitTemplate(uri);
  const parameters = namedParameters(signature);
  const missing = parameters.find((it) => it.required && !names.includes(it.name));
  if (missing) return `${signature.name}() needs {${missing.name}}, which ${uri} does not have.`;
  const stranger = names.find((name) => !parameters.some((it) => it.name === name));
  if (stranger === undefined || takesAny(signature)) return undefined;
  return `${signature.name}() has no parameter for the {${stranger}} of ${uri}.`;
}

export function refuseTakenAddress(declaration: Declaration, others: readonly unknown[]): void {
  const address = addressOf(declaration);
  if (!address || !others.some((entry) => addressOf(entry) === address)) return;
  const message = `${declaration.uri} is already the address of another declared resource`;
  throw new PorticoError("conflict", `${message}.`, { details: [{ field: "uri", message }] });
}
