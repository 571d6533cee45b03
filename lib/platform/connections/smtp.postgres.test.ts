import os from "node:os";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { PASSWORD, startTrials } from "@/lib/testing/connection-trials";
import { startMailbox } from "@/lib/testing/smtp";
import { addConnection } from "@/lib/testing/tools";

const { portico, call, hasOpenssl, certificates, tryOut, testTls } = await startTrials();

describe.skipIf(!hasOpenssl)("smtp", () => {
  let mailbox: Awaited<ReturnType<typeof startMailbox>>;
  const settings = () => ({
    ...mailbox.connection,
    host: "localhost",
    username: "shop",
    from: "Shop <shop@example.com>",
    tls: { ca: certificates.ca },
    allowed_recipients: ["@example.com", "boss@example.org"],
  });
  const send = (fields: object) =>
    call("send_email", {
      connection: "mail",
      to: "ann@example.com",
      subject: "Hi",
      text: "Hello",
      ...fields,
    });

  beforeAll(async () => {
    mailbox = await startMailbox({ tls: certificates, password: PASSWORD });
    await addConnection(portico, "mail", settings(), PASSWORD);
    return mailbox.stop;
  });

  testTls(settings);

  test("TLS is never skipped for a server that lacks it, and may be implicit", async () => {
    const plain = await startMailbox({ password: PASSWORD });
    const implicit = await startMailbox({
      tls: { ...certificates, secure: true },
      password: PASSWORD,
    });
    expect(await tryOut({ ...settings(), port: plain.connection.port })).toMatchObject({
      ok: false,
    });
    const { port } = implicit.connection;
    expect(await tryOut({ ...settings(), port, implicit_tls: true })).toMatchObject({ ok: true });
    await Promise.all([plain.stop(), implicit.stop()]);
  });

  test("mail arrives from the connection's sender, and a visitor's text stays text", async () => {
    const receipt = await send({
      cc: ["BOSS@example.org"],
      reply_to: "Zoë <zoe@example.net>",
      subject: "Grüße\r\nBcc: eve@example.net",
      text: "One\n.\nTwo",
    });
    await send({});
    expect(receipt).toMatchObject({
      accepted: ["ann@example.com", "BOSS@example.org"],
      rejected: [],
    });
    expect(mailbox.messages.splice(0)).toMatchObject([
      {
        recipients: ["ann@example.com", "BOSS@example.org"],
        from: "shop@example.com",
        replyTo: "zoe@example.net",
        subject: "Grüße Bcc: eve@example.net",
        text: "One\n.\nTwo",
        encrypted: true,
      },
      { subject: "Hi" },
    ]);
  });

  test("HTML and files arrive, and a blind copy is in no header", async () => {
    const photo = Buffer.from(Array.from({ length: 200_000 }, (_, index) => index % 251));
    await send({
      html: "<b>Grüße</b>",
      bcc: "boss@example.org",
      attachments: [
        { filename: "Zoë.png", content_type: "image/png", body: photo },
        { filename: "notes.txt", body: "é\n" },
        { filename: "a\r\nX-Evil: 1", content_type: "text/plain\r\nX-Evil: 1", body: "" },
        { filename: "b", content_type: "multipart/mixed", body: "--" },
      ],
    });
    const [mail] = mailbox.messages.splice(0);
    const contentType = "application/octet-stream";
    expect(mail).toMatchObject({
      recipients: ["ann@example.com", "boss@example.org"],
      text: "Hello",
      html: "<b>Grüße</b>",
    });
    expect(mail!.headers).not.toMatch(/boss|bcc/i);
    expect(mail!.attachments.shift()).toMatchObject({
      filename: "Zoë.png",
      content: expect.toSatisfy((got) => photo.equals(got)),
    });
    expect(mail!.attachments).toEqual([
      { filename: "notes.txt", contentType: "text/plain", content: Buffer.from("é\n") },
      { filename: "a X-Evil: 1", contentType, content: Buffer.from("") },
      { filename: "b", contentType, content: Buffer.from("--") },
    ]);
  });

  test.each([
    ["Shop, Ltd. <shop@example.com>", "Shop, Ltd."],
    ["Müller (EU): Sales; Billing <shop@example.com>", "Müller (EU): Sales; Billing"],
    ['"Shop, \\"Ltd.\\"" <shop@example.com>', 'Shop, "Ltd."'],
  ])("the sender %s keeps its name, and so does a recipient", async (from, fromName) => {
    await addConnection(portico, "named", { ...settings(), from }, PASSWORD);
    await send({ connection: "named", to: "Doe, Ann <ann@example.com>" });
    expect(mailbox.messages.splice(0)).toMatchObject([
      { from: "shop@example.com", fromName, recipients: ["ann@example.com"] },
    ]);
  });

  test("a sender that no mail could have does not pass Test", async () => {
    expect(await tryOut({ ...settings(), from: "a,b@example.com" })).toMatchObject({
      ok: false,
      message: expect.stringContaining("from"),
    });
  });

  test.each([
    ["3f2a9c1b7d10", "example.com"],
    ["localhost.localdomain", "example.com"],
    ["app.example.org", "app.example.org"],
  ])("the host %s greets as %s", async (host, greeting) => {
    const hostname = vi.spyOn(os, "hostname").mockReturnValue(host);
    await addConnection(portico, "greeter", { ...settings(), description: host }, PASSWORD);
    await send({ connection: "greeter" }).finally(() => hostname.mockRestore());
    expect(mailbox.messages.splice(0)).toMatchObject([{ greeting }]);
  });

  test("attachments past the limit send nothing", async () => {
    const file = { filename: "a", body: new Uint8Array(11 * 1024 * 1024) };
    await expect(send({ attachments: [file, file] })).rejects.toThrow("at most 20 MiB");
  });

  test.each([
    [{ bcc: ["eve@example.net"] }, "may not send to"],
    [{ to: "eve@example.net, Ann <ann@example.com>" }, "not one e-mail address"],
    [{ to: [] }, "at least one address"],
    [{ text: null }, "text, html or both"],
    [{ attachments: ["report"] }, "Only a run has outputs"],
    [{ attachments: [{ filename: "a", path: "notes.txt" }] }, "{filename, content_type, body}"],
    [{ to: "eve@example.net" }, "may not send to"],
    [{ to: "eve@notexample.com" }, "may not send to"],
    [{ cc: "ann@example.com <eve@example.net>" }, "may not send to"],
    [{ to: "ann@example.com, eve@example.net" }, "not one e-mail address"],
    [{ to: "eve%example.net@example.com" }, "not one e-mail address"],
    [{ reply_to: "a@example.com\r\nBcc: eve@example.net" }, "reply_to"],
  ])("%j sends nothing", async (fields, reason) => {
    await expect(send(fields)).rejects.toThrow(reason);
    expect(mailbox.messages).toEqual([]);
  });
});
