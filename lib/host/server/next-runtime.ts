// The entry point under a plain `next start`, where no `portico serve` has built the services.
import { openApplication } from "./application";
import { readConfig } from "./config";
import { shareRuntime } from "./shared-runtime";
import { webRuntime } from "./web-runtime";

const config = readConfig(process.env, { port: Number(process.env.PORT) || undefined });
const application = await openApplication(config);
shareRuntime(webRuntime(application.router));
await application.beginServing(`http://${config.host}:${config.port}`);
