/** Starts Portico's services under a plain `next start`. `portico serve` runs its own. */
export async function register(): Promise<void> {
  if (process.env.NEXT_RUNTIME !== "nodejs" || process.env.PORTICO_PAGES_ONLY) return;
  const entry = `file://${process.cwd()}/dist/next-runtime.js`;
  await import(/* webpackIgnore: true */ entry);
}
