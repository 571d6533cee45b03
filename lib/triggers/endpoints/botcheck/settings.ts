import { z } from "zod";
import { timestamp } from "@/lib/kernel/operations/schemas";

const bits = z.int().min(1).max(32);

export const botCheckSettings = z.object({
  provider: z.enum(["pow", "turnstile", "hcaptcha", "none"]).default("pow"),
  difficulty: bits.default(16).describe("Leading zero bits of a proof of work"),
  max_difficulty: bits.default(22),
  rate_threshold: z
    .int()
    .min(1)
    .max(100_000_000)
    .default(30)
    .describe("Answers a minute past which each doubling of the rate adds a bit"),
  challenge_ttl_seconds: z.int().min(1).max(3600).default(300),
  site_key: z.string().trim().max(200).default(""),
  secret_name: z
    .string()
    .trim()
    .max(200)
    .default("")
    .describe("The stored secret that holds the provider's secret key"),
  allow_public_without_check: z.boolean().default(false),
});

export type BotCheckSettings = z.output<typeof botCheckSettings>;

export const challengeSchema = z.discriminatedUnion("provider", [
  z.object({
    provider: z.literal("pow"),
    challenge: z.string(),
    difficulty: z.int(),
    expires_at: timestamp,
  }),
  z.object({ provider: z.enum(["turnstile", "hcaptcha", "none"]), site_key: z.string() }),
]);

export type Challenge = z.output<typeof challengeSchema>;
