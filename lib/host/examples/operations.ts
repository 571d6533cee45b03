import { z } from "zod";
import type { Invoker } from "@/lib/kernel/operations/invoker";
import { operation, type OperationTable } from "@/lib/kernel/operations/operation";
import { pageOf } from "@/lib/kernel/operations/schemas";
import { DEFAULT_PROJECT, scriptName } from "@/lib/scripts/schemas";
import { languageOf, readExample, TEMPLATES } from "./catalog";
import { Installer } from "./installer";
import { installed, templateView } from "./schemas";
import type { InstallerOperations } from "./used-operations";

const permission = "scripts";

const templateName = z.enum(Object.keys(TEMPLATES) as (keyof typeof TEMPLATES)[]);

export function templateOperations(invoker: Invoker<InstallerOperations>) {
  return {
    "GET /portal/templates": operation({
      summary: "List the examples that a new script can start from",
      permission,
      input: z.strictObject({}),
      output: pageOf(templateView),
      run: async () => ({
        items: Object.entries(TEMPLATES).map(([name, template]) => ({
          template: name,
          kind: template.kind,
          title: template.title,
          description: template.description,
          script_name: template.scriptName,
          language: languageOf(template),
          source: readExample(template.sourceFile),
        })),
        next_cursor: null,
      }),
    }),
    "POST /portal/templates/{template}/install": operation({
      summary: "Create a template's script and, for an administrator, its table and publication",
      permission,
      status: 201,
      input: z.strictObject({
        template: z.string().pipe(templateName),
        name: scriptName.optional().describe("Also names its endpoint or tool"),
        project: scriptName.default(DEFAULT_PROJECT),
      }),
      output: installed,
      run: ({ template, ...choice }, actor, context) => {
        const call = invoker.callerFor(actor, context);
        return new Installer(TEMPLATES[template], choice, actor, call).install();
      },
    }),
  } satisfies OperationTable;
}
