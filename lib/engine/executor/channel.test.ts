import { PassThrough } from "node:stream";
import { expect, test } from "vitest";
import { Channel } from "./channel";

test("messages arrive whole and in order, wherever the socket cuts them", () => {
  const messages = [
    ["begin", "1", "", "a\nb", "=3,\n+[", "é😀\0", "x".repeat(12)],
    ["stop", 1, "line\nbreak"],
    ["done", "2", "\n", ""],
  ];
  const wire = new PassThrough();
  let sent = Buffer.alloc(0);
  wire.write = (text: any) => Boolean((sent = Buffer.from(text)));
  const sender = new Channel<any, any>(wire, () => {});
  for (const message of messages) {
    if (message[0] === "stop") sender.send(...message);
    else sender.sendTexts(message);
  }
  sender.flush();

  for (let size = 1; size <= sent.length; size++) {
    const stream = new PassThrough();
    const received: unknown[] = [];
    new Channel(stream, (message) => received.push(message));
    for (let at = 0; at < sent.length; at += size) stream.push(sent.subarray(at, at + size));
    while (stream.read() !== null);
    expect(received).toEqual(messages);
  }
});
