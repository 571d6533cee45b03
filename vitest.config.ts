import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { configDefaults, defineConfig } from "vitest/config";
import { canTestWith } from "./lib/testing/programs.ts";

const SERVER_TESTS = "lib/**/*.server.test.ts";
/** For what needs a PostgreSQL server, such as replicas, or is the same on either database. */
const POSTGRES_TESTS = "lib/**/*.postgres.test.ts";
/** `npm run test:quick` leaves these out. They start processes or databases, or run long drills. */
const SLOW_TESTS = [
  "lib/{host/cli,host/server,toolfiles,kernel/db/embedded}/**",
  "lib/kernel/db/drift.test.ts",
  "lib/engine/executor/{executor,walls}.test.ts",
  "lib/engine/language/**/{limits,formats,decimal,properties}.test.ts",
];
const globalSetup = "lib/testing/global-setup.ts";
const hasPostgres = Boolean(process.env.PORTICO_TEST_POSTGRES_URL) || canTestWith("initdb");

/** Loading the whole server takes longer than most files' tests, so a worker loads it once. */
const serverOptions = { globalSetup, isolate: false };

const shared = {
  setupFiles: "lib/testing/each-file.ts",
  testTimeout: 60_000,
  hookTimeout: 90_000,
  expect: { poll: { timeout: 15_000, interval: 25 } },
};

function project(name: string, include: string[], options: object) {
  return {
    resolve: { alias: { "@": fileURLToPath(new URL(".", import.meta.url)).slice(0, -1) } },
    test: { ...shared, name, include, ...options },
  };
}

export default defineConfig(({ mode }) => ({
  test: {
    globalSetup,
    // One more than the cores, since tests spend much of their time waiting for other processes.
    maxWorkers: availableParallelism() + 1,
    projects: [
      project("unit", ["{lib,components}/**/*.test.ts"], {
        exclude: [
          ...configDefaults.exclude,
          SERVER_TESTS,
          POSTGRES_TESTS,
          ...(mode === "quick" ? SLOW_TESTS : []),
        ],
      }),
      project("embedded", [SERVER_TESTS], serverOptions),
      ...(hasPostgres ? [project("postgres", [SERVER_TESTS, POSTGRES_TESTS], serverOptions)] : []),
    ],
  },
}));
