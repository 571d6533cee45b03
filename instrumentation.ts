import { hasSharedRuntime } from "@/lib/server/shared-runtime";

/** Starts Portico's services under a plain `next start`. `portico serve` has started its own. */
export async function register(): Promise<void> {
  if (process.env.NEXT_RUNTIME !== "nodejs" || hasSharedRuntime()) return;
  const entry = `file://${process.cwd()}/dist/next-runtime.js`;
  await import(/* webpackIgnore: true */ entry);
}
