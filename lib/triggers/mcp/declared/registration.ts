import { setImmediate } from "node:timers/promises";
import { invalidField, PorticoError } from "@/lib/kernel/base/errors";
import { parseInput } from "@/lib/kernel/operations/parse-input";
import { PLATFORM_PROVIDER } from "@/lib/platform/tool";
import type { ScriptFunction } from "@/lib/scripts/schemas";
import type { JsonSchema } from "../core/entries";
import { Shape } from "@/lib/triggers/json-schema/schema-shape";
import { SchemaError, validatorFor } from "@/lib/triggers/json-schema/validator";
import { FILES_PROVIDER } from "../portal-tool";
import type { StoredSettings } from "../settings";
import { addressOf, checkKind, kindOf, whyUriCannotCall } from "./content-fields";
import {
  type Declaration,
  declarationSchema,
  functionKey,
  functionOf,
  type FunctionRef,
  nameOf,
} from "./declaration";
import { DRY_RUN, whyUncallable } from "./schema-fit";

/** Compiling a thousand schemas takes a second, in which other requests must get their turns. */
const CHECKS_PER_TURN = 20;

/** A declaration that has passed every check. */
export interface Accepted extends Declaration {
  providerId: string;
  scriptId: string;
  functionName: string;
}

/** What came of one entry of the settings. */
export interface Registration {
  entry: unknown;
  name: string;
  /** How many earlier entries have its name. */
  copy: number;
  scriptId: string | undefined;
  accepted?: Accepted;
  refusal?: string;
}

/** Says what already has a tool's name or a resource's address, such as "a built-in tool". */
export type NameOwner = (name: string) => string | undefined;

export type CurrentFunctions = (scriptId: string) => Promise<readonly ScriptFunction[]>;

async function checkSchema(schema: JsonSchema): Promise<void> {
  try {
    await validatorFor(schema);
  } catch (error) {
    if (!(error instanceof SchemaError)) throw error;
    throw invalidField("inputSchema", `Not a valid schema: ${error.message}`);
  }
  const shape = new Shape(schema);
  if (shape.property(DRY_RUN) || shape.requires(DRY_RUN)) {
    throw invalidField(
      "inputSchema",
      `It may not declare ${DRY_RUN}, which is added to every tool`,
    );
  }
}

/** The function that an entry names, among those of its script. */
export function calledIn(
  entry: unknown,
  functions: readonly ScriptFunction[],
): ScriptFunction | undefined {
  const called = functionOf(entry)?.function;
  return functions.find(({ name }) => name === called);
}

/** Throws `invalid_input`, which names the field that stops the entry from being a tool. */
export async function accept(
  entry: unknown,
  scriptId: string | undefined,
  ownerOf: NameOwner,
  functionsOf: CurrentFunctions,
): Promise<Accepted> {
  const declaration = parseInput(declarationSchema, entry);
  const { name, project } = declaration;
  // JSON Schema lets `type` be left out, and MCP does not.
  const inputSchema = declaration.inputSchema && { type: "object", ...declaration.inputSchema };
  checkKind(declaration);
  const address = addressOf(declaration);
  const holder = address && ownerOf(address);
  if (holder) throw invalidField("uri", `${declaration.uri} is already the address of ${holder}`);
  const owner = ownerOf(name);
  if (owner) throw invalidField("name", `${name} is already the name of ${owner}`);
  const providerId = declaration.providerId ?? project;
  if (providerId === PLATFORM_PROVIDER || providerId === FILES_PROVIDER) {
    throw invalidField("providerId", `${providerId} is another provider's id: set a different one`);
  }
  if (declaration.readOnly && declaration.destructive) {
    throw invalidField("destructive", "A read-only tool cannot be destructive");
  }
  if (inputSchema) await checkSchema(inputSchema);
  if (scriptId === undefined) {
    throw invalidField(
      "function",
      `${declaration.function} does not exist in project ${project}: add it, then save the settings again`,
    );
  }
  const signature = (inputSchema || address) && calledIn(declaration, await functionsOf(scriptId));
  const uncallable = signature && inputSchema && whyUncallable(inputSchema, signature);
  if (uncallable) throw invalidField("inputSchema", uncallable);
  const unreadable = signature && whyUriCannotCall(declaration, signature);
  if (unreadable) throw invalidField("uri", unreadable);
  const functionName = (functionOf(declaration) as FunctionRef).function;
  const readOnly = kindOf(declaration) !== "tool" || declaration.readOnly;
  return { ...declaration, readOnly, inputSchema, providerId, scriptId, functionName };
}

/** What no two declarations may share: a name, and a resource's address. */
export function claimsOf(entry: unknown): string[] {
  const address = addressOf(entry);
  return address ? [nameOf(entry), address] : [nameOf(entry)];
}

export function scriptIdOf(entry: unknown, { scriptIds }: StoredSettings): string | undefined {
  const reference = functionOf(entry);
  return reference && scriptIds[functionKey(reference)];
}

/** Judges each declaration on its own, so that a mistake in one leaves the others working. */
export async function register(
  stored: StoredSettings,
  ownerOf: NameOwner,
  functionsOf: CurrentFunctions,
): Promise<Registration[]> {
  const registrations: Registration[] = [];
  const earlier = new Map<string, string>();
  const takenBy: NameOwner = (name) => earlier.get(name) ?? ownerOf(name);
  const copies = new Map<string, number>();
  for (const entry of stored.settings.scripting.endpoints) {
    const name = nameOf(entry);
    const known = {
      entry,
      name,
      copy: copies.get(name) ?? 0,
      scriptId: scriptIdOf(entry, stored),
    };
    try {
      registrations.push({
        ...known,
        accepted: await accept(entry, known.scriptId, takenBy, functionsOf),
      });
    } catch (error) {
      if (!(error instanceof PorticoError)) throw error;
      registrations.push({ ...known, refusal: error.message });
    }
    for (const claim of claimsOf(entry)) {
      if (!earlier.has(claim)) earlier.set(claim, `another declared ${kindOf(entry)}`);
    }
    copies.set(name, known.copy + 1);
    if (registrations.length % CHECKS_PER_TURN === 0) await setImmediate();
  }
  return registrations;
}
