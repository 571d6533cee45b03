// A webhook's sender and Portico cannot change their secret at the same instant. So a secret can
// keep its previous value until a set time, and deliveries that are signed with either one pass.
import { invalidField } from "@/lib/kernel/base/errors";
import type { Secret } from "@/lib/kernel/db/generated/client";
import type { SecretInput } from "./schemas";

const FIELD = "previous_valid_until";

type Previous = Pick<Secret, "sealedPrevious" | "previousValidUntil">;

const NONE: Previous = { sealedPrevious: null, previousValidUntil: null };

/** Undefined unless a previous value still works. */
export function previousValidUntil(secret: Previous, now: number): Date | undefined {
  const until = secret.previousValidUntil;
  return until && until.getTime() > now ? until : undefined;
}

/** What a write leaves of the previous value. `replaces` says that it changes the stored value. */
export function previousAfter(
  input: SecretInput,
  stored: Secret | null,
  replaces: boolean,
  now: number,
): Partial<Previous> {
  const given = input[FIELD];
  // A value is often replaced because it has leaked, so nothing is kept unless that is asked for.
  if (given === undefined) return replaces ? NONE : {};
  if (given === null) return NONE;
  const until = new Date(given);
  if (until.getTime() <= now) {
    if (replaces) throw invalidField(FIELD, "This time has passed. Give a later one, or none");
    return NONE;
  }
  if (!input.allow_connections.includes("webhook")) {
    throw invalidField(
      FIELD,
      "Only webhooks accept a previous value, and this secret is not for them",
    );
  }
  if (stored && replaces) return { sealedPrevious: stored.sealedValue, previousValidUntil: until };
  if (stored && previousValidUntil(stored, now)) return { previousValidUntil: until };
  throw invalidField(
    FIELD,
    "There is no previous value to keep. Set this when you change the value",
  );
}
