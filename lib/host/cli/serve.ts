import { type Flags, readConfig } from "@/lib/host/server/config";
import { serve } from "@/lib/host/server/serve";
import { tuneV8 } from "@/lib/kernel/base/tune-v8";

export async function serveUntilSignal(flags: Flags): Promise<void> {
  tuneV8();
  // Listening from the first moment, so that a signal during the start also stops cleanly. The
  // handlers stay, because npm repeats the signal that a terminal has already sent.
  const signalled = new Promise<string>((resolve) => {
    process.on("SIGTERM", resolve).on("SIGINT", resolve);
  });
  const server = await serve(readConfig(process.env, flags));
  const { log } = server.application.services.core;
  process.on("unhandledRejection", (err) => log.error({ err }, "A background task failed"));
  log.info(`Stopping on ${await signalled}`);
  await server.stop();
  process.exit(0);
}
