// Keeps the OAuth tokens that were fetched with a secret, for all replicas.
//
// A provider that rotates refresh tokens accepts each one once, and may revoke the whole grant when
// it sees one twice. So only the holder of a row's lease may ask for tokens, and it stores the
// answer before anyone uses it. The lease is a column and not a lock, because a transaction would
// hold the embedded database's only connection for as long as the provider takes.
//
// A row belongs to the secret and not to a connection, since two connections may share one grant.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import type { Sealer } from "@/lib/access/secrets/sealer";

export const TOKEN_REQUEST_SECONDS = 30;
const LEASE_SECONDS = TOKEN_REQUEST_SECONDS + 15;
const POLL_MS = 100;
const SAVE_RETRY_MS = 500;

const TAKE_LEASE = `
  INSERT INTO connection_tokens AS kept (secret_name, holder, held_until)
  VALUES ($1, $2, now() + interval '${LEASE_SECONDS} seconds')
  ON CONFLICT (secret_name) DO UPDATE SET holder = $2, held_until = excluded.held_until
  WHERE kept.held_until IS NULL OR kept.held_until < now()
  RETURNING sealed`;

/** A holder whose lease ran out still stores its tokens, since it has spent the ones before them. */
const SAVE_AND_RELEASE = `
  UPDATE connection_tokens
  SET sealed = coalesce($3, sealed), held_until = CASE WHEN holder <> $2 THEN held_until END
  WHERE secret_name = $1`;

export interface AccessToken {
  value: string;
  /** Shortly before it expires. */
  renewAt: number;
}

export interface KeptTokens {
  /** By a hash of what was asked for, and with which credential. */
  access: Record<string, AccessToken>;
  /** The newest refresh token, by a hash of the one that the administrator entered. */
  refresh: Record<string, string>;
}

type Renewal = (kept: KeptTokens) => Promise<{ token: AccessToken; keep?: KeptTokens }>;

export class TokenStore {
  private readonly underWay = new Set<Promise<unknown>>();
  private stopping = false;

  constructor(
    private readonly pool: pg.Pool,
    private readonly sealer: Sealer,
  ) {}

  /** Runs `renew` while no other call or replica does so for this secret. */
  async exclusively(secretName: string, renew: Renewal): Promise<AccessToken> {
    const work = this.withLease(secretName, renew);
    this.underWay.add(work);
    try {
      return await work;
    } finally {
      this.underWay.delete(work);
    }
  }

  /** A token that is on its way must be stored before the database closes. */
  async stop(): Promise<void> {
    this.stopping = true;
    await Promise.allSettled(this.underWay);
  }

  private async withLease(secretName: string, renew: Renewal): Promise<AccessToken> {
    const holder = randomUUID();
    const stored = await this.takeLease(secretName, holder);
    let sealed: Uint8Array | null = null;
    try {
      const { token, keep } = await renew(
        stored
          ? (JSON.parse(this.sealer.open("connection_tokens", secretName, stored)) as KeptTokens)
          : { access: {}, refresh: {} },
      );
      if (keep) sealed = this.sealer.seal("connection_tokens", secretName, JSON.stringify(keep));
      return token;
    } finally {
      await this.saveAndRelease(secretName, holder, sealed);
    }
  }

  private async takeLease(secretName: string, holder: string): Promise<Uint8Array | null> {
    while (!this.stopping) {
      const { rows } = await this.pool.query<{ sealed: Uint8Array | null }>(TAKE_LEASE, [
        secretName,
        holder,
      ]);
      if (rows[0]) return rows[0].sealed;
      await sleep(POLL_MS);
    }
    throw new Error("The server is stopping");
  }

  /** It outlasts an outage of the database, since this may be the only copy of a refresh token. */
  private async saveAndRelease(
    secretName: string,
    holder: string,
    sealed: Uint8Array | null,
  ): Promise<void> {
    for (;;) {
      try {
        await this.pool.query(SAVE_AND_RELEASE, [secretName, holder, sealed]);
        return;
      } catch (error) {
        if (this.stopping) throw error;
        await sleep(SAVE_RETRY_MS);
      }
    }
  }
}
