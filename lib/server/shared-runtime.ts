// Next.js gives each bundle its own copy of a module, so the one running application is shared
// through a global. Route handlers import this file alone, and bundle no backend code.
import type { Services } from "./services";

export interface SharedRuntime {
  services: Services;
  /** Answers with the same routes that `portico serve` mounts directly. */
  handle(request: Request): Promise<Response>;
}

const KEY = Symbol.for("portico.runtime");
const holder = globalThis as { [KEY]?: SharedRuntime };

export function shareRuntime(runtime: SharedRuntime): void {
  holder[KEY] = runtime;
}

export function hasSharedRuntime(): boolean {
  return holder[KEY] !== undefined;
}

export function sharedRuntime(): SharedRuntime {
  const runtime = holder[KEY];
  if (!runtime) throw new Error("Portico's services have not started.");
  return runtime;
}
