// Serves the portal's pages with Next.js, on a loopback port that it reports to its parent.
import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import next from "next";
import { packageRoot } from "@/lib/kernel/base/paths";

// A terminal signals the whole process group, and the parent still has pages to finish.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => {});
process.once("disconnect", () => process.exit(0));

const hostname = "127.0.0.1";
const server = http.createServer();
await once(server.listen(0, hostname), "listening");
const { port } = server.address() as AddressInfo;

const app = next({ dir: packageRoot, hostname, port, dev: false, quiet: true });
await app.prepare();
const handle = app.getRequestHandler();
server.on("request", (incoming, outgoing) => void handle(incoming, outgoing));
process.send?.(port);
