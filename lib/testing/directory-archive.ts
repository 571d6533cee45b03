// A data directory as one small file. It holds six nearly equal copies of PostgreSQL's catalog, which
// only a compressor with a large window notices.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import zlib from "node:zlib";

const { constants } = zlib;

export function packDirectory(directory: string, file: string): void {
  const tar = execFileSync("tar", ["-cf", "-", "-C", directory, "."], { maxBuffer: Infinity });
  const params = {
    [constants.BROTLI_PARAM_QUALITY]: 9,
    [constants.BROTLI_PARAM_LARGE_WINDOW]: 1,
    [constants.BROTLI_PARAM_LGWIN]: 28,
  };
  fs.writeFileSync(file, zlib.brotliCompressSync(tar, { params }));
}

/** Replaces whatever `directory` holds. */
export function unpackDirectory(file: string, directory: string): void {
  const params = { [constants.BROTLI_DECODER_PARAM_LARGE_WINDOW]: 1 };
  const input = zlib.brotliDecompressSync(fs.readFileSync(file), { params, chunkSize: 2 ** 20 });
  fs.rmSync(directory, { recursive: true });
  fs.mkdirSync(directory);
  execFileSync("tar", ["-xf", "-", "--no-same-owner", "-C", directory], { input });
}
