import fs from "node:fs";
import { createDataDirectory } from "./embedded-template";
import { createDatabase, dropDatabase } from "./postgres-server";

export const ADMIN = {
  email: "admin@example.com",
  password: "a long test password",
  key: "test-admin-key-0123456789abcdef0123456789",
};

export const ADMIN_ENV = {
  PORTICO_ADMIN_EMAIL: ADMIN.email,
  PORTICO_ADMIN_PASSWORD: ADMIN.password,
  PORTICO_ADMIN_API_KEY: ADMIN.key,
};

/** Empty storage, on the given PostgreSQL server or else embedded, and the variables that name it. */
export async function createDeployment(postgresUrl?: string) {
  if (!postgresUrl) {
    const directory = await createDataDirectory();
    return {
      env: { PORTICO_DATA_DIR: directory } as Record<string, string>,
      remove: async () => fs.rmSync(directory, { recursive: true, force: true }),
    };
  }
  const own = await createDatabase(postgresUrl);
  const local = await createDatabase(postgresUrl);
  return {
    env: {
      DATABASE_URL: own,
      PORTICO_LOCAL_DATABASE_URL: local,
      PORTICO_SECRET_KEY: "test-root-key-0123456789abcdef0123456789",
    } as Record<string, string>,
    async remove() {
      for (const url of [own, local]) await dropDatabase(postgresUrl, url);
    },
  };
}
