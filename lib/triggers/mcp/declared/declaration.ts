import { z } from "zod";
import { scriptName } from "@/lib/scripts/schemas";
import { contentFields } from "./content-fields";

export const DEFAULT_TIMEOUT_SECONDS = 30;

/** A script's name may hold dots, so the function is what follows the last one. */
const FUNCTION_PATH = /^([\w.-]{1,64})\.([\p{ID_Start}_]\p{ID_Continue}*)$/u;

const toolName = z
  .string()
  .regex(
    /^[A-Za-z_][\w-]{0,63}$/,
    "Not a valid tool name: use a letter or _ first, then letters, digits, _ or -, up to 64 in all",
  );

const approval = z.strictObject({
  roles: z
    .array(z.string().regex(/^\P{C}{1,200}$/u, "Give the name of a role"))
    .min(1, "Name at least one role that may approve")
    .max(50),
});

export const declarationSchema = z.strictObject({
  name: toolName,
  ...contentFields,
  title: z.string().trim().max(200).nullish(),
  project: scriptName,
  function: z.string().regex(FUNCTION_PATH, "Write it as <script name>.<function>"),
  description: z
    .string()
    .max(10_000)
    .refine((text) => text.trim() !== "", "Tell the agent what it returns and what it changes"),
  readOnly: z.boolean().nullish(),
  destructive: z.boolean().nullish(),
  approval: approval.nullish(),
  providerId: scriptName.nullish(),
  inputSchema: z.record(z.string(), z.unknown()).nullish(),
  timeoutSeconds: z.number().positive().max(3_600).nullish(),
  discoverable: z.boolean().nullish(),
  keywords: z.array(z.string().max(100)).max(50).nullish(),
});
export type Declaration = z.output<typeof declarationSchema>;

export interface FunctionRef {
  project: string;
  script: string;
  function: string;
}

const reference = z.object({ project: scriptName, function: z.string() });
const named = z.object({ name: z.string() });

/** The function that an entry of the settings names, whatever else may be wrong with the entry. */
export function functionOf(entry: unknown): FunctionRef | undefined {
  const { data } = reference.safeParse(entry);
  const [, script, name] = FUNCTION_PATH.exec(data?.function ?? "") ?? [];
  return data && script && name ? { project: data.project, script, function: name } : undefined;
}

export function nameOf(entry: unknown): string {
  return named.safeParse(entry).data?.name ?? "";
}

export function functionKey({ project, script, function: name }: FunctionRef): string {
  return `${project}/${script}.${name}`;
}
