import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { ApiCaller } from "./api-caller";

/**
 * A load balancer on loopback, with kept-alive connections. It moves on to the next replica only
 * when one refuses the connection, so a request that a replica took and dropped shows as 502.
 */
export async function startRoundRobin(replicaUrls: string[]) {
  const agent = new http.Agent({ keepAlive: true, scheduling: "fifo" });
  let turn = 0;

  async function forward(incoming: http.IncomingMessage, body: Buffer) {
    const first = turn++;
    for (let tried = 0; ; tried++) {
      const url = replicaUrls[(first + tried) % replicaUrls.length]! + incoming.url;
      const { method, headers } = incoming;
      try {
        const request = http.request(url, { agent, method, headers }).end(body);
        const [response] = (await once(request, "response")) as [http.IncomingMessage];
        request.on("error", () => {});
        return { response, content: await buffer(response) };
      } catch (error: any) {
        if (error.code !== "ECONNREFUSED" || tried === replicaUrls.length) throw error;
      }
    }
  }

  const server = http.createServer(async (incoming, outgoing) => {
    try {
      const { response, content } = await forward(incoming, await buffer(incoming));
      const { connection, "keep-alive": keepAlive, ...headers } = response.headers;
      outgoing.writeHead(response.statusCode!, headers).end(content);
    } catch (error) {
      outgoing.writeHead(502).end(String(error));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(new ApiCaller(), {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close() {
      server.close().closeAllConnections();
      agent.destroy();
    },
  });
}
