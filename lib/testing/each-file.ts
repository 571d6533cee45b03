// Runs before every test file. Other modules may run only once for several files.
import { afterAll, vi } from "vitest";
import { cleanUp } from "./cleanups";

afterAll(async () => {
  vi.unstubAllEnvs();
  await cleanUp();
});
