import { z } from "zod";
import { patternsField, plainText, rolesField } from "@/lib/access/identity/fields";
import {
  isBuiltIn,
  noSuchPersona,
  type Personas,
  readPolicy,
} from "@/lib/access/identity/personas";
import type { Persona } from "@/lib/access/identity/policy";
import type { Editable } from "@/lib/kernel/operations/editable";
import { operation, type OperationTable } from "@/lib/kernel/operations/operation";
import { deleted, pageOf } from "@/lib/kernel/operations/schemas";

const name = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]{0,63}$/, "Use up to 64 letters, digits, dots, hyphens or underscores");

const rules = z.strictObject({ allow: patternsField.default([]), deny: patternsField.default([]) });

export const personaSchema = z.strictObject({
  name,
  description: plainText(500).default(""),
  roles: rolesField,
  tools: rules.prefault({}),
  connections: rules.prefault({}),
  // Accepted and ignored, so that what was read can be changed and sent back.
  built_in: z.boolean().default(false),
});

function present(persona: Persona): z.output<typeof personaSchema> {
  return { ...persona, built_in: isBuiltIn(persona.name) };
}

const editablePersona: Editable<{ name: string }, Persona> = {
  read: "GET /admin/personas/{name}",
  load: async (tx, { name }) =>
    (await readPolicy(tx)).personas.find((one) => one.name === name) ?? null,
  edited: ({ description, roles, tools, connections }) => [description, roles, tools, connections],
  audited: ({ roles, tools, connections }) => ({ fields: { roles, tools, connections } }),
};

export function personaOperations(personas: Personas) {
  return {
    "GET /admin/personas": operation({
      summary: "List personas",
      permission: "admin",
      input: z.strictObject({}),
      output: pageOf(personaSchema),
      async run() {
        return { items: (await personas.policy()).personas.map(present), next_cursor: null };
      },
    }),

    "GET /admin/personas/{name}": operation({
      summary: "Read a persona",
      permission: "admin",
      input: z.strictObject({ name }),
      output: personaSchema,
      shows: editablePersona,
      async run(input) {
        const persona = (await personas.policy()).personas.find((one) => one.name === input.name);
        if (!persona) throw noSuchPersona();
        return present(persona);
      },
    }),

    "PUT /admin/personas/{name}": operation({
      summary: "Create or replace a persona",
      permission: "admin",
      audited: ["roles", "tools", "connections"],
      input: personaSchema,
      output: personaSchema,
      edits: editablePersona,
      shows: editablePersona,
      async run(persona, _actor, { precondition }) {
        await personas.put(persona, precondition);
        return present(persona);
      },
    }),

    "DELETE /admin/personas/{name}": operation({
      summary: "Delete a persona",
      permission: "admin",
      input: z.strictObject({ name }),
      output: deleted,
      edits: editablePersona,
      async run(input, _actor, { precondition }) {
        await personas.delete(input.name, precondition);
        return { deleted: true as const };
      },
    }),
  } satisfies OperationTable;
}
