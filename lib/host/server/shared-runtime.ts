// Next.js gives each bundle its own copy of a module, so the one running application is shared
// through a global. Route handlers import this file alone, and bundle no backend code.

/** Answers with the same routes that `portico serve` mounts directly. */
export type WebHandler = (request: Request) => Promise<Response>;

const KEY = Symbol.for("portico.runtime");
const holder = globalThis as { [KEY]?: WebHandler };

export function shareRuntime(handler: WebHandler): void {
  holder[KEY] = handler;
}

/** There is none behind `portico serve`, which passes on only what is not one of its routes. */
export async function handleShared(request: Request): Promise<Response> {
  return holder[KEY]?.(request) ?? new Response(null, { status: 404 });
}
