import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { simpleParser } from "mailparser";
import { SMTPServer } from "smtp-server";

interface ReceivedMail {
  /** The envelope's recipients, which are who really gets it. */
  recipients: string[];
  from: string;
  replyTo: string | undefined;
  subject: string;
  text: string;
  html: string | undefined;
  fromName: string;
  /** The name that the client gave in `EHLO`. */
  greeting: string;
  headers: string;
  attachments: { filename: string; contentType: string; content: Buffer }[];
  encrypted: boolean;
}

interface MailboxOptions {
  /** Offers STARTTLS, or with `secure` speaks TLS from the start. */
  tls?: { key: string; cert: string; secure?: boolean };
  /** Requires signing in with this password. A wrong one is echoed in the refusal. */
  password?: string;
}

/** A mail server on loopback that keeps what it is sent. */
export async function startMailbox({ tls, password }: MailboxOptions = {}) {
  const messages: ReceivedMail[] = [];
  const server = new SMTPServer({
    ...tls,
    disabledCommands: tls ? [] : ["STARTTLS"],
    disableReverseLookup: true,
    authOptional: password === undefined,
    allowInsecureAuth: true,
    closeTimeout: 10,
    onAuth(auth: any, _session: any, done: any) {
      if (auth.password === password) done(null, { user: auth.username });
      else done(new Error(`${auth.password} is not the password`));
    },
    async onData(stream: any, session: any, done: any) {
      const mail = await simpleParser(stream);
      messages.push({
        recipients: session.envelope.rcptTo.map((to: any) => to.address),
        from: mail.from?.value[0].address,
        replyTo: mail.replyTo?.value[0].address,
        subject: mail.subject ?? "",
        text: mail.text?.trimEnd() ?? "",
        html: mail.html || undefined,
        fromName: mail.from?.value[0].name,
        greeting: session.hostNameAppearsAs,
        headers: mail.headerLines.map(({ line }: any) => line).join("\n"),
        attachments: mail.attachments.map(({ filename, contentType, content }: any) => ({
          filename,
          contentType,
          content,
        })),
        encrypted: session.secure,
      });
      done();
    },
  });
  server.on("error", () => {});
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.server.address() as AddressInfo;
  return {
    messages,
    /** The body of `PUT /admin/connections/{name}` for a mailbox with no TLS and no password. */
    connection: {
      kind: "smtp",
      host: "127.0.0.1",
      port,
      from: "portico@example.com",
      tls: { mode: "off" },
    },
    stop: () => new Promise<void>((resolve) => server.close(resolve)),
  };
}
