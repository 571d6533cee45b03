import { once } from "node:events";
import net from "node:net";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { Listener } from "./listener";

test("a stop closes a connection that never sent anything, with no wait for its headers", async () => {
  const listener = new Listener((_, outgoing) => outgoing.end("ok"));
  const url = new URL(await listener.listen(0, "127.0.0.1"));
  const silent = net.connect(Number(url.port), url.hostname);
  await once(silent, "connect");
  expect(await (await fetch(url)).text()).toBe("ok");
  const [received] = await Promise.all([text(silent), listener.close()]);
  // One that is left to run into the deadline for headers gets a 408.
  expect(received).toBe("");
});
