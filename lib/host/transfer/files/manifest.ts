import { z } from "zod";
import { bindingFields } from "@/lib/triggers/endpoints/binding";
import { scheduleInput } from "@/lib/triggers/runs/schemas";
import { createScript } from "@/lib/scripts/authoring/inputs";
import { scriptStatus } from "@/lib/scripts/schemas";

const enabled = z.boolean().default(true);

const endpointSettings = bindingFields.extend({ enabled });

const scheduleSettings = scheduleInput.extend({
  enabled,
  args: scheduleInput.shape.args.unwrap().default({}),
});

/** A script's `.json` file: everything about it but its source. */
export const manifest = z.strictObject({
  description: createScript.shape.description,
  status: scriptStatus.default("active"),
  shared: z.boolean().default(false),
  owner: z.string().toLowerCase().optional(),
  /** Read only to tell when an import gives the code more roles than it had. */
  saved_by: z.strictObject({ email: z.string(), roles: z.array(z.string()) }).optional(),
  endpoint: endpointSettings.optional(),
  schedule: scheduleSettings.optional(),
});

export type Manifest = z.output<typeof manifest>;
