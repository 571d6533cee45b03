import { afterAll, expect, test } from "vitest";
import { openMigrated, readSchema } from "@/scripts/schema-diff.js";
import { readMigrations } from "./migrate";

const database = await openMigrated(readMigrations().map((migration) => migration.sql));
afterAll(() => database.close());

test("the migrations build exactly the Prisma schema", async () => {
  expect(await database.diff(readSchema())).toBe("");
});

test("a field that no migration adds is drift", async () => {
  const drifted = readSchema().map((file) => ({
    ...file,
    content: file.content.replace("model Setting {", "model Setting {\n  extra String?"),
  }));
  expect(await database.diff(drifted)).toMatch(
    /ALTER TABLE "platform_settings" ADD COLUMN\s+"extra"/,
  );
});
