import { constants, deflateRawSync, inflateRawSync } from "node:zlib";
import type { RootKey } from "@/lib/kernel/base/root-key";
import type { Transaction } from "@/lib/kernel/db/database";
import { decrypt, encrypt } from "./sealing";

const KEY_PURPOSE = "kept-data";
const ROWS_AT_ONCE = 20;
const SHORT_TEXT = 512;
const LAST_BLOCK_STORED = 0b001;
const BLOCK_HEADER_BYTES = 5;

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

/**
 * Setting up zlib costs a short text more than encrypting it does, and saves few bytes. So it goes
 * in deflate's uncompressed block (RFC 1951, 3.2.4), which inflates like any other.
 */
function deflate(text: string): Buffer {
  if (text.length >= SHORT_TEXT) return deflateRawSync(text, { level: constants.Z_BEST_SPEED });
  const length = Buffer.byteLength(text);
  const block = Buffer.allocUnsafe(BLOCK_HEADER_BYTES + length);
  block.writeUInt8(LAST_BLOCK_STORED, 0);
  block.writeUInt16LE(length, 1);
  block.writeUInt16LE(length ^ 0xffff, 3);
  block.write(text, BLOCK_HEADER_BYTES);
  return block;
}

/** Encrypts what scripts sent and received, for storage. A value opens only in its own row. */
export class Sealer {
  readonly #key: Buffer;

  constructor(rootKey: RootKey) {
    this.#key = rootKey.derive(KEY_PURPOSE);
  }

  /** It compresses first, which the database can no longer do afterwards. */
  seal(kind: SealedKind, row: string, text: string): Uint8Array<ArrayBuffer> {
    return encrypt(this.#key, `${kind}/${row}`, deflate(text));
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
