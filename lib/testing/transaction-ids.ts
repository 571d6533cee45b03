// Ages a stopped embedded database by more transactions than a test could run, by moving on the
// next transaction id in its control file.
import fs from "node:fs";
import path from "node:path";

const NEXT_ID_OFFSET = 72;
/** Ids in one page of `pg_xact`. PostgreSQL makes a page when it gives out the page's first id. */
const IDS_PER_PAGE = 32_768n;

function crc32c(bytes: Buffer): number {
  let crc = ~0;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0x82f63b78 : 0);
  }
  return ~crc >>> 0;
}

export function skipTransactionIds(directory: string, count: number): void {
  const file = path.join(directory, "global/pg_control");
  const control = fs.readFileSync(file);
  // The checksum follows the last field, wherever this version ends them.
  let end = NEXT_ID_OFFSET;
  while (crc32c(control.subarray(0, end)) !== control.readUInt32LE(end)) end += 4;

  const next = control.readBigUInt64LE(NEXT_ID_OFFSET) + BigInt(count);
  control.writeBigUInt64LE(next - (next % IDS_PER_PAGE), NEXT_ID_OFFSET);
  control.writeUInt32LE(crc32c(control.subarray(0, end)), end);
  fs.writeFileSync(file, control);
}
