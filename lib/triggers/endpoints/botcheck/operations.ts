import { z } from "zod";
import type { Editable } from "@/lib/kernel/operations/editable";
import { Refusal } from "@/lib/scripts/activity/refusal";
import { invalidField, PorticoError } from "@/lib/kernel/base/errors";
import { operation, type OperationTable } from "@/lib/kernel/operations/operation";
import type { BotCheck } from "./bot-check";
import { type BotCheckSettings, botCheckSettings, challengeSchema } from "./settings";

const permission = "admin";

/** No endpoint can have this name, so a trial's proof of work opens none. */
const TRIAL_ENDPOINT = "(trial)";

const settingsView = botCheckSettings.extend({
  problems: z.array(z.string()).describe("What keeps public endpoints from answering"),
});

const settingsInput = z.strictObject({
  ...botCheckSettings.shape,
  problems: z.unknown().optional().describe("Ignored, so that what GET gave can be sent back"),
});

export function botCheckOperations(botCheck: BotCheck) {
  const editableSettings: Editable<unknown, BotCheckSettings> = {
    read: "GET /admin/settings/bot-check",
    load: (tx) => botCheck.settings.read(tx),
    edited: (settings) => botCheckSettings.parse(settings),
  };

  async function view(settings: BotCheckSettings): Promise<z.output<typeof settingsView>> {
    return { ...settings, problems: await botCheck.problems(settings) };
  }

  return {
    "GET /admin/settings/bot-check": operation({
      summary: "Read the bot check's settings and problems",
      permission,
      input: z.strictObject({}),
      output: settingsView,
      shows: editableSettings,
      run: async () => view(await botCheck.settings.get()),
    }),
    "PUT /admin/settings/bot-check": operation({
      summary: "Replace the bot check's settings",
      permission,
      input: settingsInput,
      audited: ["provider", "difficulty", "allow_public_without_check"],
      output: settingsView,
      edits: editableSettings,
      shows: editableSettings,
      run: async ({ problems, ...settings }, _actor, { precondition }) => {
        if (settings.max_difficulty < settings.difficulty) {
          throw invalidField("max_difficulty", "Must be at least the difficulty");
        }
        await botCheck.settings.put(settings, precondition);
        return view(settings);
      },
    }),
    "POST /admin/settings/bot-check/challenge": operation({
      summary: "Issue a challenge for trying the bot check, with no endpoint",
      permission,
      mutates: false,
      input: z.strictObject({}),
      output: challengeSchema,
      run: () =>
        botCheck.challenge(TRIAL_ENDPOINT).catch((error: unknown) => {
          throw error instanceof Refusal ? new PorticoError("conflict", error.message) : error;
        }),
    }),
    "POST /admin/settings/bot-check/verify": operation({
      summary: "Check the answer to a trial challenge, and say precisely why it fails",
      permission,
      input: z.strictObject({ answer: z.string().max(16_384) }),
      output: z.object({ passed: z.boolean(), reason: z.string().nullable() }),
      failureIn: ({ reason }) => reason ?? undefined,
      run: async ({ answer }) => {
        try {
          const ticket = await botCheck.screen({ endpoint: TRIAL_ENDPOINT }, answer);
          await ticket?.confirm?.();
          await ticket?.redeem();
          return { passed: true, reason: null };
        } catch (error) {
          if (error instanceof Refusal) return { passed: false, reason: error.message };
          throw error;
        }
      },
    }),
  } satisfies OperationTable;
}
