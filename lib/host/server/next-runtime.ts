// The entry point under a plain `next start`, where no `portico serve` has built the services.
import { StartError } from "@/lib/kernel/base/errors";
import { type Application, openApplication } from "./application";
import { answerCommands } from "./command-channel";
import { readConfig } from "./config";
import { shareRuntime } from "./shared-runtime";
import { stopWithNext } from "./stop-with-next";
import { WebRuntime } from "./web-runtime";

async function start(): Promise<{ application: Application; web: WebRuntime }> {
  const config = readConfig(process.env, { port: Number(process.env.PORT) || undefined });
  const application = await openApplication(config);
  answerCommands(config, application);
  const web = new WebRuntime(application.router);
  await application.beginServing(`http://${config.host}:${config.port}`);
  shareRuntime((request) => web.answer(request));
  return { application, web };
}

const starting = start();

stopWithNext({
  async drain() {
    const { application, web } = await starting;
    web.beginStop();
    application.drain();
    await web.idle();
  },
  stop: async () => (await starting).application.stop(),
});

await starting.catch((error: unknown) => {
  // Next.js would keep its port open, and answer every request with 500.
  console.error(error instanceof StartError ? `portico: ${error.message}` : error);
  process.exit(1);
});
