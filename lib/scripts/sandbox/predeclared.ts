import { PLATFORM_ERROR } from "@/lib/engine/executor/platform-error";
import { compile, type Compiled } from "@/lib/engine/language";
import { ASSERT } from "./assert-module";
import type { SourceModule } from "./contract";
import { PLATFORM } from "./platform-module";
import { RUN } from "./run-object";
import { TESTING } from "./testing-module";

/** What a managed script has beyond the language's own names. */
export const PREDECLARED = {
  platform: PLATFORM,
  run: RUN,
  testing: TESTING,
  assert: ASSERT,
  PlatformError: PLATFORM_ERROR,
};

const NAMES = Object.keys(PREDECLARED);

export function compileModule({ file, language, source }: SourceModule): Compiled {
  return compile(source, { dialect: language, filename: file, predeclared: NAMES });
}
