import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import type { ApiCaller } from "./api-caller";
import { publish } from "./endpoints";

/** Every credential of the scenario holds this word, and its ordinary data holds `CUSTOMER`. */
export const PLANTED = /planted/i;
export const CUSTOMER = "Zebedee Quill";

/** Signs in at a partner's API, calls it with the token, and fails on what comes back. */
export const PARTNER_SCRIPT = `import hashlib

def handle(req):
    mine = req["headers"]["x-partner-token"]
    salted = hashlib.sha256(("salt" + req["json"]["password"]).encode()).hexdigest()
    grant = platform.http("partner", "/token", method="POST", body={"client_secret": mine, "proof": salted})
    token = grant["json"]["access_token"]
    print("signed in with", token)
    order = platform.http("partner", "/orders", headers={"Authorization": "Bearer " + token})["json"]
    if order["lines"] == 0:
        raise ValueError("no lines under " + token)
    return {"json": order["customer"]}
`;
export const FIXED_PARTNER_SCRIPT = PARTNER_SCRIPT.replace("== 0", "< 0");

/** Publishes the script with a mock of the partner, and has one request fail. */
export async function failAtPartner(portico: ApiCaller, options = {}) {
  const partner = http.createServer((req, res) => {
    const answer =
      req.url === "/token"
        ? { access_token: "planted/access+7f3a", refresh_token: "planted-refresh-91c2" }
        : { customer: CUSTOMER, lines: 0 };
    res.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(answer));
  });
  await once(partner.listen(0, "127.0.0.1"), "listening");
  try {
    const base_url = `http://127.0.0.1:${(partner.address() as AddressInfo).port}`;
    await portico.ok("PUT", "/admin/connections/partner", { kind: "http", base_url });
    const binding = { language: "python", methods: ["POST"], ...options };
    const endpoint = await publish(portico, PARTNER_SCRIPT, binding);
    await endpoint.call("?api_key=planted-query-55", {
      method: "POST",
      headers: { "content-type": "application/json", "x-partner-token": "planted-caller-2b8e" },
      body: JSON.stringify({ name: CUSTOMER, password: 'planted "pässword"' }),
    });
    const [failure] = await endpoint.failures();
    return { ...endpoint, failure, route: `${endpoint.api}/failures/${failure.id}` };
  } finally {
    partner.close().closeAllConnections();
  }
}
