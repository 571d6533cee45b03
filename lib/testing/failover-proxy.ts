import { once } from "node:events";
import net, { type AddressInfo } from "node:net";

/** A TCP relay on loopback to the server of `serverUrl`, whose connections can be made to go dead. */
export async function startFailoverProxy(serverUrl: string) {
  const { hostname, port } = new URL(serverUrl);
  const sockets = new Set<net.Socket>();
  const clients = new Set<net.Socket>();
  // What arrives is dropped, and nothing is sent back, not even an end.
  const silence = (socket: net.Socket) => socket.unpipe().resume();
  let silent = false;

  const server = net.createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    sockets.add(client.on("error", () => {}).on("close", () => sockets.delete(client)));
    const forget = () => clients.delete(client);
    clients.add(client.on("end", forget).on("close", forget));
    if (silent) return void silence(client);
    const upstream = net.connect({ host: hostname, port: Number(port || 5432), noDelay: true });
    sockets.add(upstream.on("error", () => {}).on("close", () => sockets.delete(upstream)));
    client.pipe(upstream).pipe(client);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;

  return {
    /** The same address, by way of the relay. */
    through: (url: string) => Object.assign(new URL(url), { host }).href,
    /** Every open connection stays open and carries nothing more. New ones work. */
    failOver: () => sockets.forEach(silence),
    /** New connections are dead too, until `reconnect`. */
    cutOff() {
      silent = true;
      sockets.forEach(silence);
    },
    reconnect: () => void (silent = false),
    /** Those that their clients have not given up. */
    openConnections: () => clients.size,
    stop() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
