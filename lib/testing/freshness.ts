import assert from "node:assert/strict";
import type { ApiCaller } from "./api-caller";

const UNLIMITED = { rate_limit: 100_000_000, caller_rate_limit: 100_000_000 };

/**
 * Four kinds of change, each made through `proxy` and followed at once by one request to each of
 * the `replicas` behind it. A check throws if any of them answers as before the change.
 */
export async function freshnessChecks(proxy: ApiCaller, replicas: number) {
  async function publish(name: string, source: string) {
    const { id } = await proxy.ok("POST", "/portal/scripts", { name, source });
    const binding = { endpoint: name, auth_mode: "signed_in", ...UNLIMITED };
    await proxy.ok("PUT", `/portal/scripts/${id}/endpoint`, binding);
    return `/portal/scripts/${id}`;
  }

  async function everyReplica(name: string, status: number, text?: string, key = proxy.adminKey) {
    const ask = async () => {
      const response = await proxy.fetch(`/endpoints/${name}`, { headers: { "x-api-key": key } });
      const body = await response.text();
      assert.equal(response.status, status, body);
      if (text !== undefined) assert.equal(body, text);
    };
    await Promise.all(Array.from({ length: replicas }, ask));
  }

  const answering = (text: string) => `def handle(req):\n    return {"body": "${text}"}\n`;
  const saved = await publish("saved", answering("first"));
  const switched = await publish("switched", answering("on"));

  const persona = (allow: string[]) =>
    proxy.ok("PUT", "/admin/personas/reader", {
      roles: ["reader"],
      tools: { allow: ["manage_script", ...allow], deny: [] },
      connections: { allow: [], deny: [] },
    });
  await persona(["kv_*"]);
  const email = "reader@example.com";
  await proxy.ok("POST", "/admin/users", { email, roles: ["reader"] });
  const { key } = await proxy.ok("POST", "/admin/api-keys", { name: "reader", user_email: email });
  const source = 'def handle(req):\n    return {"json": platform.kv.get("k")}\n';
  const { id } = await proxy.ok("POST", "/portal/scripts", { name: "reading", source }, { key });
  const binding = { endpoint: "reading", auth_mode: "signed_in", ...UNLIMITED };
  await proxy.ok("PUT", `/portal/scripts/${id}/endpoint`, binding);

  return {
    async "a save"(round: number) {
      await proxy.ok("PUT", `${saved}/source`, { source: answering(`round ${round}`) });
      await everyReplica("saved", 200, `round ${round}`);
    },
    async "a disable"() {
      await proxy.ok("POST", `${switched}/endpoint/enable`);
      await everyReplica("switched", 200);
      await proxy.ok("POST", `${switched}/endpoint/disable`);
      await everyReplica("switched", 404);
    },
    async "a revoked key"(round: number) {
      const made = await proxy.ok("POST", "/admin/api-keys", { name: `key ${round}` });
      await everyReplica("saved", 200, undefined, made.key);
      await proxy.ok("DELETE", `/admin/api-keys/${made.id}`);
      await everyReplica("saved", 401, undefined, made.key);
    },
    async "a changed persona"() {
      await persona(["kv_*"]);
      await everyReplica("reading", 200);
      await persona([]);
      await everyReplica("reading", 500);
    },
  };
}
