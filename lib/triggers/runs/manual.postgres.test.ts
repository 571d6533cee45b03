import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { beforeAll, expect, test } from "vitest";
import { packageRoot } from "@/lib/kernel/base/paths";
import { startPortico } from "@/lib/testing/portico";
import { startMailbox } from "@/lib/testing/smtp";
import { addConnection } from "@/lib/testing/tools";

const portico = await startPortico();

/** Each example ends by giving a result, with a comment that says what it is. */
const examples = ["platform", "sql", "runs", "queue"].flatMap((page) => {
  const text = fs.readFileSync(path.join(packageRoot, "docs", `${page}.md`), "utf8");
  return Array.from(text.matchAll(/```python\n(.*?)```/gs), ([, source], index) => ({
    name: `${page}-${index + 1}`,
    source,
    result: JSON.parse(/# (.*)\n$/.exec(source!)![1]!),
  }));
});

beforeAll(async () => {
  const crm = http.createServer((request, response) => {
    const status = ["/customers?city=Oslo", "/imports", "/refunds"].includes(request.url!)
      ? 200
      : 404;
    response.writeHead(status, { "content-type": "application/json" }).end('[{"name": "Ann"}]');
  });
  await once(crm.listen(0, "127.0.0.1"), "listening");
  const base_url = `http://127.0.0.1:${(crm.address() as AddressInfo).port}`;
  const mailbox = await startMailbox();
  await addConnection(portico, "crm", { kind: "http", base_url });
  await addConnection(portico, "partner", { kind: "signer" }, "the shared key");
  await addConnection(portico, "mail", mailbox.connection);
  return async () => {
    crm.close().closeAllConnections();
    await mailbox.stop();
  };
});

test.each(examples)("the example $name gives what it says", async ({ name, source, result }) => {
  const { id } = await portico.ok("POST", "/portal/scripts", { name, source });
  const run = await portico.ok("POST", `/portal/scripts/${id}/runs`, { wait_seconds: 30 });
  expect(run).toMatchObject({ error: null, result });
});
