import { z } from "zod";
import { patternsField, plainText, rolesField } from "@/lib/access/identity/fields";
import { isBuiltIn, noSuchPersona, type Personas } from "@/lib/access/identity/personas";
import type { Persona } from "@/lib/access/identity/policy";
import { operation, type OperationTable } from "@/lib/kernel/operations/operation";
import { deleted, pageOf } from "@/lib/kernel/operations/schemas";

const name = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]{0,63}$/, "Use up to 64 letters, digits, dots, hyphens or underscores");

const rules = z.strictObject({ allow: patternsField.default([]), deny: patternsField.default([]) });

const personaSchema = z.strictObject({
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
      async run(persona) {
        await personas.put(persona);
        return present(persona);
      },
    }),

    "DELETE /admin/personas/{name}": operation({
      summary: "Delete a persona",
      permission: "admin",
      input: z.strictObject({ name }),
      output: deleted,
      async run(input) {
        await personas.delete(input.name);
        return { deleted: true as const };
      },
    }),
  } satisfies OperationTable;
}
