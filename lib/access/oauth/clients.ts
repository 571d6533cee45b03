import { randomUUID } from "node:crypto";
import OAuth2Server from "@node-oauth/oauth2-server";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { Clock } from "@/lib/kernel/base/clock";
import { messageOf, PorticoError } from "@/lib/kernel/base/errors";
import { DAY_MS } from "@/lib/kernel/base/time";
import { TokenBucket } from "@/lib/kernel/base/token-bucket";
import type { Database } from "@/lib/kernel/db/database";
import { hashToken, randomToken } from "@/lib/access/identity/tokens";
import { parseIgnoringNulls } from "@/lib/kernel/operations/parse-input";
import { isAcceptableRedirect } from "./redirect-uris";

export const AUTH_METHODS = ["none", "client_secret_basic", "client_secret_post"] as const;
export const GRANT_TYPES = ["authorization_code", "refresh_token"];

/** Anyone can register or name a document, so both are limited for all callers together. */
const STRANGERS_PER_MINUTE = 120;
const MAX_UNUSED_CLIENTS = 1_000;
const KEEP_UNUSED_MS = 7 * DAY_MS;
const KEEP_IDLE_MS = 365 * DAY_MS;
const KEEP_DOCUMENT_MS = 5 * 60_000;
const REGISTERED_ID = /^[\da-f-]{36}$/;

export interface Client {
  id: string;
  name: string;
  redirectUris: string[];
}

const description = z.object({
  client_name: z
    .string()
    .max(200)
    // The name is shown to a person, who must not be misled by characters that they cannot see.
    .transform((name) => name.replace(/\p{C}/gu, "").trim() || "Unnamed app")
    .prefault(""),
  redirect_uris: z
    .array(
      z
        .string()
        .max(1_000)
        .refine(
          isAcceptableRedirect,
          "Use https, http on localhost, or an app's own scheme, with no fragment",
        ),
    )
    .min(1)
    .max(10),
});

const registration = description.extend({
  token_endpoint_auth_method: z.enum(AUTH_METHODS).default("none"),
});

const metadataDocument = description.extend({
  client_id: z.string(),
  token_endpoint_auth_method: z.string().default("none"),
  token_endpoint_auth_methods_supported: z.array(z.string()).default([]),
});

/** The address of a client's metadata document, when that is what its id is. */
export function documentUrl(clientId: string): URL | undefined {
  const url = URL.parse(clientId);
  // Asking for the normal form also rules out `..` segments.
  if (url?.protocol !== "https:" || url.href !== clientId || url.pathname === "/") return undefined;
  return url.username || url.password || clientId.includes("#") ? undefined : url;
}

/** The programs that may ask for consent: registered here, or described at their own address. */
export class Clients {
  private readonly registrations = new TokenBucket();
  private readonly fetches = new TokenBucket();
  private readonly documents = new LRUCache<string, Client>({ max: 500, ttl: KEEP_DOCUMENT_MS });

  constructor(
    private readonly db: Database,
    private readonly clock: Clock,
    private readonly fetchDocument: (url: URL) => Promise<unknown>,
  ) {}

  /** RFC 7591. The answer repeats what was accepted, and leaves out what was not understood. */
  async register(metadata: unknown): Promise<object> {
    const accepted = parseIgnoringNulls(registration, metadata);
    this.admitStranger(this.registrations);
    const secret = accepted.token_endpoint_auth_method === "none" ? undefined : randomToken();
    const { id, createdAt } = await this.db.prisma.oauthClient.create({
      data: {
        id: randomUUID(),
        name: accepted.client_name,
        redirectUris: accepted.redirect_uris,
        secretHash: secret && hashToken(secret),
        createdAt: new Date(this.clock.now()),
      },
    });
    // The oldest make room. Refusing the newest would let one stranger lock everybody out.
    await this.db.prisma.$executeRaw`
      DELETE FROM oauth_clients WHERE id IN (
        SELECT id FROM oauth_clients WHERE used_at IS NULL
        ORDER BY created_at DESC OFFSET ${MAX_UNUSED_CLIENTS})`;
    return {
      ...accepted,
      client_id: id,
      client_id_issued_at: Math.floor(createdAt.getTime() / 1000),
      ...(secret && { client_secret: secret, client_secret_expires_at: 0 }),
      grant_types: GRANT_TYPES,
      response_types: ["code"],
    };
  }

  /** Throws `invalid_input`, with a reason for the person whom the client sent here. */
  async find(clientId: string): Promise<Client> {
    const url = documentUrl(clientId);
    if (url) return this.documents.get(clientId) ?? this.readDocument(url);
    const row = await this.row(clientId);
    if (row) return { id: row.id, name: row.name, redirectUris: row.redirectUris };
    throw new PorticoError(
      "invalid_input",
      "This app is not registered here. Remove this server from the app, and add it again.",
    );
  }

  /** A client with a metadata document is public: PKCE is what proves that a code is its own. */
  async authenticate(clientId: string, secret: string | undefined): Promise<void> {
    if (documentUrl(clientId)) return;
    const row = await this.row(clientId);
    if (row && (row.secretHash === null || row.secretHash === hashToken(secret ?? ""))) return;
    throw new OAuth2Server.InvalidClientError("Unknown client, or wrong secret.", { code: 401 });
  }

  async sweep(now: Date): Promise<void> {
    const before = (age: number): { lt: Date } => ({ lt: new Date(now.getTime() - age) });
    await this.db.prisma.oauthClient.deleteMany({
      where: {
        OR: [{ usedAt: null, createdAt: before(KEEP_UNUSED_MS) }, { usedAt: before(KEEP_IDLE_MS) }],
      },
    });
  }

  private async row(id: string): Promise<(Client & { secretHash: string | null }) | null> {
    return REGISTERED_ID.test(id) ? this.db.prisma.oauthClient.findUnique({ where: { id } }) : null;
  }

  private async readDocument(url: URL): Promise<Client> {
    this.admitStranger(this.fetches);
    try {
      const document = parseIgnoringNulls(metadataDocument, await this.fetchDocument(url));
      if (document.client_id !== url.href) throw new Error("its client_id is not its own address");
      const methods = [
        document.token_endpoint_auth_method,
        ...document.token_endpoint_auth_methods_supported,
      ];
      if (!methods.includes("none")) throw new Error('it does not offer the auth method "none"');
      const client = {
        id: url.href,
        name: document.client_name,
        redirectUris: document.redirect_uris,
      };
      this.documents.set(url.href, client);
      return client;
    } catch (error) {
      throw new PorticoError(
        "invalid_input",
        `The app's metadata document cannot be used: ${messageOf(error)}`,
      );
    }
  }

  private admitStranger(bucket: TokenBucket): void {
    const retryAfterSeconds = bucket.take(STRANGERS_PER_MINUTE, this.clock.now());
    if (retryAfterSeconds === 0) return;
    throw new PorticoError("rate_limited", "Too many apps are connecting. Try again shortly.", {
      retryAfterSeconds,
    });
  }
}
