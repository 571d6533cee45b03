import { Refusal } from "@/lib/scripts/activity/refusal";
import type { Actor } from "@/lib/kernel/base/actor";
import type { Clock } from "@/lib/kernel/base/clock";
import {
  BOT_CHECK_HEADER,
  type BotCheck,
  type Ticket,
} from "@/lib/triggers/endpoints/botcheck/bot-check";
import type { DataRecord } from "@/lib/kernel/data/data";
import type { HttpRequest } from "@/lib/kernel/http/records";
import type { Authenticator, Identified } from "@/lib/access/identity/authenticator";
import { CredentialRefusal } from "@/lib/access/identity/credential-refusal";
import { reachesEndpoint } from "@/lib/access/identity/reach";
import { callerOf } from "@/lib/scripts/running/caller";
import type { SecretStore } from "@/lib/access/secrets/secret-store";
import { type Binding, holdsAllowedRole, needsBotCheck, type SignatureSettings } from "../binding";
import { signatureCheck } from "../signatures";
import { mayComeFromOtherSite } from "./other-site";

/** What a request's headers prove, and what is left to check once its body is in. */
interface Credentials {
  /** `req["caller"]`. */
  caller: DataRecord | null;
  actor?: Actor;
  /** It has a browser's session, and another site may have caused it. */
  readOnly?: boolean;
  checkBody?(body: Uint8Array): void;
  ticket?: Ticket;
}

export interface AuthParts {
  authenticator: Authenticator;
  botCheck: BotCheck;
  secrets: SecretStore;
  clock: Clock;
}

interface Arrival {
  request: HttpRequest;
  foreignOrigin: string | undefined;
  /** The administrator at the request console, who stands in for a session or a bot check. */
  operator: Actor | undefined;
}

const ANONYMOUS: Credentials = { caller: null };

export const SIGNED_CALLER: DataRecord = { user_id: null, email: null, auth_type: "signature" };

export async function webhookSecret(
  secrets: SecretStore,
  { secret_name }: SignatureSettings,
): Promise<string> {
  const secret = await secrets.read(secret_name, "webhook");
  if (secret.ok) return secret.value;
  throw new Refusal("signature_unavailable", secret.problem);
}

function refusalFor({ code, reason, keyName }: CredentialRefusal): Refusal {
  const detail = `Refused: ${reason}${keyName ? ` ("${keyName}")` : ""}.`;
  return new Refusal(code === "forbidden" ? "csrf_refused" : "bad_credential", detail);
}

async function identify(authenticator: Authenticator, arrival: Arrival): Promise<Identified> {
  const { method, headers } = arrival.request;
  // Another site's page signs in with a key, whatever cookies its browser adds.
  const sent = arrival.foreignOrigin ? { ...headers, cookie: undefined } : headers;
  try {
    const identified = await authenticator.identify({ method, headers: sent });
    if (identified) return identified;
  } catch (error) {
    throw error instanceof CredentialRefusal ? refusalFor(error) : error;
  }
  throw new Refusal("no_credential", "The request has no API key and no browser session.");
}

async function signedIn(
  parts: AuthParts,
  binding: Binding,
  arrival: Arrival,
): Promise<Credentials> {
  const { actor, csrfToken }: Identified = arrival.operator
    ? { actor: arrival.operator }
    : await identify(parts.authenticator, arrival);
  if (!reachesEndpoint(actor, binding.endpoint)) {
    const detail = `The key "${actor.key?.name}" does not list this endpoint.`;
    throw new Refusal("key_not_allowed", detail);
  }
  if (!holdsAllowedRole(binding, actor)) {
    throw new Refusal("role_not_allowed", `${actor.email} holds none of allowed_roles.`);
  }
  const readOnly = csrfToken !== undefined && mayComeFromOtherSite(arrival.request, csrfToken);
  return { caller: callerOf(actor), actor, readOnly };
}

async function anyone(parts: AuthParts, binding: Binding, arrival: Arrival): Promise<Credentials> {
  const { method, headers } = arrival.request;
  if (arrival.operator || !needsBotCheck(binding, method)) {
    await parts.botCheck.requireServing();
    return ANONYMOUS;
  }
  const answer = headers[BOT_CHECK_HEADER]?.toString();
  return { caller: null, ticket: await parts.botCheck.screen(binding.endpoint, answer) };
}

async function signed(parts: AuthParts, binding: Binding, arrival: Arrival): Promise<Credentials> {
  const { signature } = binding;
  if (!signature) throw new Refusal("signature_unavailable", "The binding has no signature.");
  const secret = await webhookSecret(parts.secrets, signature);
  const check = signatureCheck(signature, secret, arrival.request.headers);
  return { caller: SIGNED_CALLER, checkBody: (body) => check(body, parts.clock.now()) };
}

const BY_MODE = { signed_in: signedIn, public: anyone, signature: signed };

/** Uses nothing up, and does not read the body. */
export function authenticate(
  parts: AuthParts,
  binding: Binding,
  arrival: Arrival,
): Promise<Credentials> {
  return BY_MODE[binding.auth_mode](parts, binding, arrival);
}
