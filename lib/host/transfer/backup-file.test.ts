import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { Readable } from "node:stream";
import { afterAll, expect, test } from "vitest";
import { StartError } from "@/lib/kernel/base/errors";
import { writeBackupFile } from "./backup-file";

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "portico-backup-"));
afterAll(() => fs.rmSync(folder, { recursive: true }));

test.each([
  ["a folder", folder, "is a folder"],
  ["a path that cannot be written", path.join(folder, "absent", "backup"), "Could not write"],
])("a backup to %s is refused with its cause", async (_, file, cause) => {
  const error = await writeBackupFile(file, Readable.from([])).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(StartError);
  expect(error.message).toContain(cause);
});
