/** Starts Portico's services under a plain `next start`. `portico serve` runs its own. */
export async function register(): Promise<void> {
  // Next.js also compiles this file for its Edge runtime, and drops this branch there.
  if (process.env.NEXT_RUNTIME === "nodejs" && !process.env.PORTICO_PAGES_ONLY) {
    const { startServices } = await import("./app/start-services");
    await startServices();
  }
}
