/** The same tiny handler for Portico and for each peer. */
export const TINY = {
  portico: `def handle(req):
    return {"json": {"id": req["params"]["id"], "status": "shipped"}}
`,
  nodeRed: `msg.payload = { id: msg.req.params.id, status: "shipped" }; return msg;`,
  node: `require("node:http").createServer((request, response) => {
    const body = JSON.stringify({ id: request.url.split("/").at(-1), status: "shipped" });
    response.writeHead(200, { "content-type": "application/json" }).end(body);
  }).listen(process.argv[1], "127.0.0.1");`,
  workerd: `export default {
    fetch: (request) => Response.json({ id: request.url.split("/").at(-1), status: "shipped" }),
  };`,
};
