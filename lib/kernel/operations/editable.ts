/**
 * Keeps one person's write from undoing another's, with HTTP's entity tags.
 *
 * A tag is a hash of the fields that people edit. It is not stored, so no writer can forget to
 * raise it, and it is the same on every replica. An answer's tag is made from that very answer,
 * so the two cannot disagree, whichever cache the answer came from. A write's check reads the
 * fields again inside the write's own transaction.
 */
import { createHash } from "node:crypto";
import { PorticoError } from "@/lib/kernel/base/errors";
import { stringifyJson } from "@/lib/kernel/data/json";
import type { Transaction } from "@/lib/kernel/db/database";
import type { Precondition } from "@/lib/kernel/db/precondition";

/** Something that people edit. `Key` is the path's parameters, and `View` a part of the answer. */
export interface Editable<Key = unknown, View = unknown> {
  /** The route that gives its `ETag`. */
  read: `GET /${string}`;
  /** Reads it with `tx` alone, never from a cache. Null when it does not exist. */
  load(tx: Transaction, key: Key): Promise<View | null>;
  /** What people edit of it. Whatever changes by itself, such as a last run, is left out. */
  edited(view: View): unknown;
  /** What the audit row of a write says about it. */
  audited?(view: View): AuditedView;
}

export interface AuditedView {
  /** What people know it by, such as a user's address. */
  about?: Record<string, unknown>;
  /** Those that change are recorded with both values, so none may hold a secret. */
  fields: Record<string, unknown>;
  /** Those that change are only named. */
  unshown?: Record<string, unknown>;
}

/** A request's `If-Match` and `If-None-Match` headers. */
export interface Conditions {
  ifMatch?: string;
  ifNoneMatch?: string;
}

export function etagOf<View>(resource: Pick<Editable<never, View>, "edited">, view: View): string {
  const text = stringifyJson(resource.edited(view), { lenient: true });
  return `"${createHash("sha256").update(text).digest("hex").slice(0, 32)}"`;
}

/** A proxy that compresses an answer marks its tag as weak, and a shell takes its quotes away. */
function matches(header: string, etag: string | undefined): boolean {
  const sent = header.split(",").map((tag) => tag.trim().replace(/^W\/|"/g, ""));
  return etag !== undefined && (sent.includes("*") || sent.includes(etag.slice(1, -1)));
}

function refusal(reason: string): PorticoError {
  return new PorticoError("precondition_failed", `Nothing was changed. ${reason}`);
}

/** The check that a write must make, or undefined when its caller set no condition. */
export function preconditionFor(
  resource: Editable | undefined,
  key: unknown,
  { ifMatch, ifNoneMatch }: Conditions,
): Precondition | undefined {
  if (ifMatch === undefined && ifNoneMatch === undefined) return undefined;
  // To ignore the header would let the caller believe that the write was guarded.
  if (!resource) throw refusal("This route takes neither If-Match nor If-None-Match.");
  return async (tx) => {
    const view = await resource.load(tx, key);
    const etag = view === null ? undefined : etagOf(resource, view);
    if (ifNoneMatch !== undefined && matches(ifNoneMatch, etag))
      throw refusal("It already exists.");
    if (ifMatch === undefined || matches(ifMatch, etag)) return;
    throw refusal(
      etag === undefined
        ? "It does not exist any more."
        : `It has been edited since you read it. ${resource.read} gives it as it is now, with its ETag.`,
    );
  };
}
