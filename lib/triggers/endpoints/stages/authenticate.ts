import { labelled } from "@/lib/kernel/base/field-labels";
import { Refusal } from "@/lib/scripts/activity/refusal";
import type { Actor } from "@/lib/kernel/base/actor";
import type { Clock } from "@/lib/kernel/base/clock";
import {
  BOT_CHECK_FIELD,
  BOT_CHECK_HEADER,
  type BotCheck,
  type Ticket,
} from "@/lib/triggers/endpoints/botcheck/bot-check";
import type { DataRecord } from "@/lib/kernel/data/data";
import type { HttpRequest, HttpResponse } from "@/lib/kernel/http/records";
import type { Authenticator, Identified } from "@/lib/access/identity/authenticator";
import { CredentialRefusal } from "@/lib/access/identity/credential-refusal";
import { reachesEndpoint } from "@/lib/access/identity/reach";
import { callerOf } from "@/lib/scripts/running/caller";
import { type Binding, holdsAllowedRole, needsBotCheck } from "../binding";
import { withoutSecret } from "../webhooks/signatures";
import type { Webhooks } from "../webhooks/webhooks";
import { essenceOf, findField, MULTIPART, URL_ENCODED } from "./find-field";
import type { Received } from "./handler-request";
import { mayComeFromOtherSite } from "./other-site";

/** What a request's body adds to its headers. */
interface CheckedBody {
  /** Portico's own answer to a sender's handshake, which reaches no handler. */
  handshake?: HttpResponse;
  ticket?: Ticket;
  /** What the handler gets, when that is less than was sent. */
  body?: Buffer;
  head?: Received["request"];
}

/** What a request's headers prove, and what is left to check once its body is in. */
interface Credentials {
  /** `req["caller"]`. */
  caller: DataRecord | null;
  actor?: Actor;
  /** It has a browser's session, and another site may have caused it. */
  readOnly?: boolean;
  checkBody?(body: Buffer): CheckedBody | Promise<CheckedBody>;
  ticket?: Ticket;
}

export interface AuthParts {
  authenticator: Authenticator;
  botCheck: BotCheck;
  webhooks: Webhooks;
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

function refusalFor({ code, reason, keyName }: CredentialRefusal): Refusal {
  const detail = `Refused: ${reason}${keyName ? ` ("${keyName}")` : ""}.`;
  return new Refusal(code === "forbidden" ? "csrf_refused" : "bad_credential", detail);
}

function knownKey(authenticator: Authenticator, arrival: Arrival): Identified | undefined {
  try {
    return authenticator.identifyAtOnce(arrival.request.headers);
  } catch (error) {
    throw error instanceof CredentialRefusal ? refusalFor(error) : error;
  }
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

function signedIn(
  { authenticator }: AuthParts,
  binding: Binding,
  arrival: Arrival,
): Credentials | Promise<Credentials> {
  const known = arrival.operator ? { actor: arrival.operator } : knownKey(authenticator, arrival);
  if (known) return admit(known, binding, arrival);
  return identify(authenticator, arrival).then((identified) => admit(identified, binding, arrival));
}

function admit({ actor, csrfToken }: Identified, binding: Binding, arrival: Arrival): Credentials {
  if (!reachesEndpoint(actor, binding.endpoint)) {
    const detail = `The key "${actor.key?.name}" does not list this endpoint.`;
    throw new Refusal("key_not_allowed", detail);
  }
  if (!holdsAllowedRole(binding, actor)) {
    throw new Refusal(
      "role_not_allowed",
      `${actor.email} holds none of the ${labelled("allowed_roles")}.`,
    );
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
  const { "content-type": type = "" } = headers;
  if (answer || ![URL_ENCODED, MULTIPART].includes(essenceOf(type))) {
    return { caller: null, ticket: await parts.botCheck.screen(binding, answer) };
  }
  // A plain HTML form can set no header. Its answer is cut out, so that nothing stores or mails it.
  async function checkBody(sent: Buffer): Promise<CheckedBody> {
    const field = findField(sent, type, BOT_CHECK_FIELD);
    const ticket = await parts.botCheck.screen(binding, field?.value);
    const body = field && Buffer.concat([sent.subarray(0, field.start), sent.subarray(field.end)]);
    return { ticket, body };
  }
  return { caller: null, checkBody };
}

async function signed(parts: AuthParts, binding: Binding, arrival: Arrival): Promise<Credentials> {
  const { signature } = binding;
  if (!signature) throw new Refusal("signature_unavailable", "The binding has no signature.");
  const { method, path, query, headers } = arrival.request;
  const check = await parts.webhooks.screen(signature, arrival.request, Boolean(arrival.operator));
  const head = { method, path, query, headers: withoutSecret(signature, headers) };
  return { caller: SIGNED_CALLER, checkBody: (body) => ({ handshake: check(body), head }) };
}

const BY_MODE = { signed_in: signedIn, public: anyone, signature: signed };

/** Uses nothing up, and does not read the body. */
export function authenticate(
  parts: AuthParts,
  binding: Binding,
  arrival: Arrival,
): Credentials | Promise<Credentials> {
  return BY_MODE[binding.auth_mode](parts, binding, arrival);
}
