import { z } from "zod";
import { timestamp } from "@/lib/kernel/operations/schemas";

const MAX_VALUE_LENGTH = 65_536;

export const secretName = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]{0,63}$/, "Use up to 64 letters, digits, dots, hyphens or underscores");

const names = z.array(z.string().min(1).max(64)).max(100);

export const secretInput = z.strictObject({
  name: secretName,
  value: z
    .string()
    .max(MAX_VALUE_LENGTH)
    // A value that is pasted, or read from a file, usually brings its line end along.
    .overwrite((value) => value.replace(/\r?\n$/, ""))
    .min(1, "A secret cannot be empty")
    .optional()
    .describe("Required for a new secret. Leave it out to keep the stored value."),
  previous_valid_until: z.iso
    .datetime({ offset: true, error: "Give a time with its zone, such as 2030-01-31T12:00:00Z" })
    .nullable()
    .optional()
    .describe(
      "Until when webhooks still accept the value that is replaced. " +
        "With no new value it moves that time, and null ends it.",
    ),
  allow_connections: names
    .default([])
    .describe("The connections that may use it, or `bot_check` or `webhook`."),
  allow_personas: names
    .default([])
    .describe("When not empty, only callers with one of these personas may use it."),
});

const secretUse = z.object({
  kind: z.enum(["connection", "bot_check", "webhook"]),
  name: z.string().describe("The connection, the bot-check provider or the endpoint."),
});

export const secretView = z.object({
  name: z.string(),
  allow_connections: z.array(z.string()),
  allow_personas: z.array(z.string()),
  previous_valid_until: timestamp.nullable().describe("Null unless a previous value still works."),
  used_by: z.array(secretUse),
  updated_by: z.string(),
  updated_at: timestamp,
});

export type SecretInput = z.output<typeof secretInput>;
export type SecretUse = z.output<typeof secretUse>;
export type SecretView = z.output<typeof secretView>;
