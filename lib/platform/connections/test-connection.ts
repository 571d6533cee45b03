import type { Policy } from "@/lib/access/identity/policy";
import { messageOf, PorticoError } from "@/lib/kernel/base/errors";
import { explainFailure } from "./explain-failure";
import type { OpenConnection } from "./open-connection";
import type { ConnectionSettings, TestOutcome } from "./schemas";
import { SettingError } from "./setting-error";

const TEST_TIMEOUT_MS = 20_000;

type Verdict = Omit<TestOutcome, "duration_ms">;

/** What would stop every script, though Portico itself can sign in. */
export function whyNoPersonaMayUse(
  policy: Policy,
  { name, secret_name }: ConnectionSettings,
  allowPersonas: readonly string[],
): string | undefined {
  const listed = policy.personas.filter((persona) => allowPersonas.includes(persona.name));
  if (allowPersonas.length === 0) return undefined;
  if (listed.some(({ roles }) => policy.mayUseConnection(roles, name))) return undefined;
  const limit = `The secret "${secret_name}" is limited to the personas ${allowPersonas.join(", ")}`;
  return `${limit}, and none of them may use "${name}". Change the secret's personas, or let one of them use this connection.`;
}

/** A sign-in that passes without the password has not proved it. */
export function requireUsedSecret(settings: ConnectionSettings): void {
  if (settings.kind === "smtp" && settings.secret_name !== null && settings.username === null) {
    throw new SettingError("username", "The password is not used without a user name. Enter one.");
  }
}

export function failedTest(error: unknown, settings?: ConnectionSettings): Verdict {
  const [detail] = (error instanceof PorticoError && error.details) || [];
  if (detail?.field) return { ok: false, message: detail.message, field: detail.field };
  const explained = settings && explainFailure(error, settings);
  return { ok: false, message: messageOf(explained ?? error), field: explained?.field };
}

/** `local` has no settings. */
export async function tryConnection(
  connection: OpenConnection,
  settings?: ConnectionSettings,
): Promise<Verdict> {
  await connection.ready();
  // `use` masks an error and drops its code, so the error is explained before that.
  let explained: SettingError | undefined;
  try {
    const proof = await connection.use(AbortSignal.timeout(TEST_TIMEOUT_MS), (driver, signal) =>
      driver.test(signal).catch((error: unknown) => {
        explained = settings && explainFailure(error, settings);
        throw explained ? new PorticoError("invalid_input", explained.message) : error;
      }),
    );
    return typeof proof === "string"
      ? { ok: true, message: proof }
      : { ok: true, partly: true, message: proof.partly };
  } catch (error) {
    if (!explained) return failedTest(error, settings);
    return { ok: false, message: messageOf(error), field: explained.field };
  }
}
