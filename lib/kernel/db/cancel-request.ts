import net from "node:net";
import type pg from "pg";
import { serialize } from "pg-protocol";

const CANCEL_TIMEOUT_MS = 1_000;

/** Asks the server, on a connection of its own, to stop what `client` is running. It never rejects. */
export function sendCancelRequest(client: pg.Client): Promise<void> {
  const { processID, secretKey } = client as pg.Client & { processID: number; secretKey: number };
  const { host, port } = client;
  const socket = host.startsWith("/")
    ? net.connect(`${host}/.s.PGSQL.${port}`)
    : net.connect(port, host);
  return new Promise((resolve) => {
    socket.setTimeout(CANCEL_TIMEOUT_MS, () => socket.destroy());
    socket.on("error", () => {}).on("close", () => resolve());
    socket.resume().write(serialize.cancel(processID, secretKey));
  });
}
