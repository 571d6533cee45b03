import { crc32, deflateRawSync } from "node:zlib";

/** What the archive says of a file need not be true. */
export interface ZipEntry {
  text: string;
  mode?: number;
  size?: number;
  checksum?: number;
  nameEncoding?: BufferEncoding;
}

function fields(...values: [bytes: 2 | 4, value: number][]): Buffer {
  return Buffer.concat(
    values.map(([bytes, value]) => {
      const field = Buffer.alloc(bytes);
      field.writeUIntLE(value, 0, bytes);
      return field;
    }),
  );
}

/** Unlike a zip library, it takes any name. Names are UTF-8 with no flag, as macOS writes them. */
export function zipOf(files: Record<string, string | ZipEntry>): Buffer {
  let body = Buffer.alloc(0);
  const listed = Object.entries(files).map(([path, file]) => {
    const entry: ZipEntry = typeof file === "string" ? { text: file } : file;
    const { text, mode = 0o100644, size = Buffer.byteLength(text), checksum = crc32(text) } = entry;
    const [name, packed, offset] = [
      Buffer.from(path, entry.nameEncoding),
      deflateRawSync(text),
      body.length,
    ];
    const header = Buffer.concat([
      fields([2, 20], [2, 0], [2, 8], [4, 0], [4, checksum]),
      fields([4, packed.length], [4, size], [2, name.length], [2, 0]),
    ]);
    body = Buffer.concat([body, fields([4, 0x04034b50]), header, name, packed]);
    const placed = fields([2, 0], [2, 0], [2, 0], [2, 0], [2, mode], [4, offset]);
    return Buffer.concat([fields([4, 0x02014b50], [2, 0x0314]), header, placed, name]);
  });
  const directory = Buffer.concat(listed);
  const counts = fields([4, 0x06054b50], [4, 0], [2, listed.length], [2, listed.length]);
  const end = fields([4, directory.length], [4, body.length], [2, 0]);
  return Buffer.concat([body, directory, counts, end]);
}
