import { beforeAll, describe, expect, test } from "vitest";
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

  test.each([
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
