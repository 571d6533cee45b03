import { constants, deflateRawSync, inflateRawSync } from "node:zlib";
import type { RootKey } from "@/lib/kernel/base/root-key";
import type { Transaction } from "@/lib/kernel/db/database";
import { decrypt, encrypt } from "./sealing";

const KEY_PURPOSE = "kept-data";
const ROWS_AT_ONCE = 20;
const SHORT_TEXT = 512;
const FOR_LONG = { level: constants.Z_BEST_SPEED };
/** Setting up zlib's usual buffers takes longer than compressing a short text does. */
const FOR_SHORT = { ...FOR_LONG, windowBits: 9, memLevel: 2, chunkSize: 2 * SHORT_TEXT };

/**
 * Every encrypted column, with the SQL for the name of a row. To keep more data
 * encrypted, add its column here, and `portico admin rotate-key` covers it.
 */
const SEALED_COLUMNS = {
  failures: { table: "failures", column: "sealed", rowName: "id" },
  request_batches: { table: "request_batches", column: "sealed", rowName: "id" },
  notices: { table: "notices", column: "sealed", rowName: "id" },
  script_recordings: {
    table: "script_recordings",
    column: "sealed",
    rowName: "script_id || '/' || id",
  },
  run_args: { table: "script_runs", column: "sealed_args", rowName: "script_id" },
  run_errors: { table: "script_runs", column: "sealed_error", rowName: "id" },
  run_reports: { table: "script_runs", column: "sealed_report", rowName: "id" },
  run_calls: { table: "script_run_calls", column: "sealed", rowName: "run_id || '/' || number" },
  connection_tokens: { table: "connection_tokens", column: "sealed", rowName: "secret_name" },
  run_signals: { table: "script_run_signals", column: "sealed_value", rowName: "run_id" },
  approvals: { table: "approvals", column: "sealed_question", rowName: "id" },
  approval_comments: { table: "approvals", column: "sealed_comment", rowName: "id" },
} as const;

export type SealedKind = keyof typeof SEALED_COLUMNS;

interface SealedRow {
  part: string;
  place: string;
  name: string;
  sealed: Uint8Array;
}

/** Encrypts what scripts sent and received, for storage. A value opens only in its own row. */
export class Sealer {
  readonly #key: Buffer;

  constructor(rootKey: RootKey) {
    this.#key = rootKey.derive(KEY_PURPOSE);
  }

  /** It compresses first, which the database can no longer do afterwards. */
  seal(kind: SealedKind, row: string, text: string): Uint8Array<ArrayBuffer> {
    const compressed = deflateRawSync(text, text.length < SHORT_TEXT ? FOR_SHORT : FOR_LONG);
    return encrypt(this.#key, `${kind}/${row}`, compressed);
  }

  open(kind: SealedKind, row: string, sealed: Uint8Array): string {
    return inflateRawSync(decrypt(this.#key, `${kind}/${row}`, sealed)).toString();
  }

  /** Encrypts every sealed row under the key of `next`. */
  async resealAll(tx: Transaction, next: Sealer): Promise<void> {
    for (const [kind, { table, column, rowName }] of Object.entries(SEALED_COLUMNS)) {
      // A cursor holds a few rows at a time, and does not meet those that it has changed.
      await tx.$executeRawUnsafe(`
        DECLARE resealing CURSOR FOR
        SELECT tableoid::text AS part, ctid::text AS place, '${kind}/' || ${rowName} AS name,
          ${column} AS sealed
        FROM ${table} WHERE ${column} IS NOT NULL`);
      const fetchRows = (): Promise<SealedRow[]> =>
        tx.$queryRawUnsafe(`FETCH ${ROWS_AT_ONCE} FROM resealing`);
      for (let rows; (rows = await fetchRows()).length > 0;) {
        for (const { part, place, name, sealed } of rows) {
          await tx.$executeRawUnsafe(
            `UPDATE ${table} SET ${column} = $3 WHERE tableoid = $1::text::oid AND ctid = $2::text::tid`,
            part,
            place,
            encrypt(next.#key, name, decrypt(this.#key, name, sealed)),
          );
        }
      }
      await tx.$executeRawUnsafe("CLOSE resealing");
    }
  }
}
