import { z } from "zod";
import { invalidField, PorticoError } from "@/lib/kernel/base/errors";
import type { Precondition } from "@/lib/kernel/db/precondition";
import type { Script } from "@/lib/scripts/types";
import type { Registry } from "../registry";
import type { SettingsStore } from "../settings-store";
import { kindOf, refuseTakenAddress } from "./content-fields";
import { type Declaration, declarationSchema, functionOf, nameOf } from "./declaration";
import { accept } from "./registration";
import type { Note } from "./renames";

const { shape } = declarationSchema;

export const publishedTool = z.strictObject({
  name: shape.name,
  kind: shape.kind,
  uri: shape.uri,
  mime_type: shape.mimeType,
  function: z.string().max(200).describe("The name of one of the script's functions"),
  description: shape.description,
  title: shape.title,
  read_only: shape.readOnly,
  destructive: shape.destructive,
  approval: shape.approval,
  provider_id: shape.providerId,
  input_schema: shape.inputSchema,
  timeout_seconds: shape.timeoutSeconds,
  discoverable: shape.discoverable,
  keywords: shape.keywords,
  replaces: z
    .string()
    .optional()
    .describe("The name of this script's tool that it takes the place of"),
  replaces_copy: z.int().min(0).optional().describe("Its `copy`. Default: the first"),
  enable_provider: z.boolean().optional().describe("Also set providers.scripting"),
});
type PublishedTool = z.output<typeof publishedTool>;

/** As a person would write it in the settings, with the defaults left out. */
function toDeclaration(script: Script, tool: PublishedTool): Declaration {
  return {
    name: tool.name,
    kind: kindOf(tool) === "tool" ? undefined : tool.kind,
    uri: tool.uri ?? undefined,
    mimeType: tool.mime_type ?? undefined,
    project: script.project,
    function: `${script.name}.${tool.function}`,
    description: tool.description,
    title: tool.title || undefined,
    readOnly: tool.read_only || undefined,
    destructive: tool.destructive ?? undefined,
    approval: tool.approval ?? undefined,
    providerId: tool.provider_id ?? undefined,
    timeoutSeconds: tool.timeout_seconds ?? undefined,
    discoverable: tool.discoverable || undefined,
    keywords: tool.keywords?.length ? tool.keywords : undefined,
    inputSchema: tool.input_schema ?? undefined,
  };
}

function withRestNames(error: unknown): never {
  const [detail] = (error instanceof PorticoError && error.details) || [];
  if (!detail?.field) throw error;
  throw invalidField(
    detail.field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
    detail.message,
  );
}

/** Names one declaration, even among several of one name. */
export interface Which {
  name: string;
  copy?: number;
}

/** The places of the script's entries that have the name, and the `copy` if one is given. */
function placesOf(entries: unknown[], script: Script, { name, copy }: Which): number[] {
  const named = [...entries.keys()].filter((place) => nameOf(entries[place]) === name);
  const places = named.filter((place, count) => {
    const reference = functionOf(entries[place]);
    const isOwn = reference?.project === script.project && reference.script === script.name;
    return isOwn && count === (copy ?? count);
  });
  if (places.length > 0) return places;
  throw new PorticoError("not_found", `This script has no tool named ${name}.`);
}

/** Changes one declaration at a time. Unlike a whole save, it stores nothing that would be refused. */
export class Publisher {
  constructor(
    private readonly store: SettingsStore,
    private readonly registry: Registry,
  ) {}

  async publish(
    script: Script,
    tool: PublishedTool,
    precondition?: Precondition,
    note?: Note,
  ): Promise<void> {
    if (!script.version.functions.some(({ name }) => name === tool.function)) {
      throw invalidField("function", `${script.name} has no such function`);
    }
    const declaration = toDeclaration(script, tool);
    const owners = this.registry.nameOwners();
    // A save may have rewritten the schema under an open form, so the precondition speaks first.
    const refuse = await accept(
      declaration,
      script.id,
      owners,
      async () => script.version.functions,
    ).then(
      () => undefined,
      (error: unknown) => () => withRestNames(error),
    );
    await this.store.change(
      (settings) => {
        refuse?.();
        const { endpoints } = settings.scripting;
        const place =
          tool.replaces === undefined
            ? endpoints.length
            : placesOf(endpoints, script, { name: tool.replaces, copy: tool.replaces_copy })[0]!;
        // A refused copy of its name must not keep the working tool from being edited.
        const rivals =
          tool.replaces === tool.name ? endpoints.slice(0, place) : endpoints.toSpliced(place, 1);
        if (rivals.some((entry) => nameOf(entry) === tool.name)) {
          const message = `${tool.name} is already the name of another declared tool`;
          throw new PorticoError("conflict", `${message}.`, {
            details: [{ field: "name", message }],
          });
        }
        refuseTakenAddress(declaration, endpoints.toSpliced(place, 1));
        return {
          ...settings,
          providers: tool.enable_provider ? { scripting: true } : settings.providers,
          scripting: { endpoints: endpoints.toSpliced(place, 1, declaration) },
        };
      },
      [declaration],
      precondition,
      { replacements: new Map([[tool.replaces ?? tool.name, tool.name]]), note },
    );
  }

  /** Of several copies, it takes the last by default, which is never the one that is served. */
  async withdraw(script: Script, which: Which, precondition?: Precondition): Promise<void> {
    await this.store.change(
      (settings) => {
        const { endpoints } = settings.scripting;
        const place = placesOf(endpoints, script, which).at(-1)!;
        return { ...settings, scripting: { endpoints: endpoints.toSpliced(place, 1) } };
      },
      [],
      precondition,
    );
  }
}
