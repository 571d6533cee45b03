import { z } from "zod";
import { scriptLanguage } from "@/lib/scripts/schemas";

const templateKind = z.enum(["lookup", "form", "webhook", "feed", "tool", "report"]);
export type TemplateKind = z.infer<typeof templateKind>;

const sampleRequest = z
  .object({
    method: z.string(),
    path: z.string(),
    query: z.string(),
    headers: z.record(z.string(), z.string()),
    body: z.string(),
  })
  .describe("A request that works, as the console takes it");
export type SampleRequest = z.infer<typeof sampleRequest>;

export const templateView = z.object({
  template: z.string(),
  kind: templateKind,
  title: z.string(),
  description: z.string(),
  script_name: z.string().describe("The script's name, unless another is given"),
  language: scriptLanguage,
  source: z.string(),
});

export const installed = z.object({
  script_id: z.string(),
  script_name: z.string(),
  endpoint: z.string().nullable(),
  tool: z.string().nullable(),
  sample_request: sampleRequest.nullable(),
  notes: z.array(z.string()).describe("What is left for a person to do"),
});
export type Installed = z.infer<typeof installed>;
