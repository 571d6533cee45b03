import type { Readable } from "node:stream";
import SMTPConnection from "nodemailer/lib/smtp-connection/index.js";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { StopSignal } from "@/lib/kernel/base/stop-signal";
import { interruptible } from "../deadline";
import type { Mail, MailDriver, MailReceipt, Proof } from "../driver";
import { LinkPool, type Pooled } from "../pool";
import type { SettingsOf } from "../schemas";
import { CONNECT_TIMEOUT_MS, tlsOptions } from "../tls";
import { greetingName, isAllowedRecipient, toMailbox } from "./addresses";
import { compose } from "./compose";

const IMPLICIT_TLS_PORT = 465;

type Done<Result> = (error?: Error | null, result?: Result) => void;

/** One connection to a mail server. A message that may have gone is never sent again. */
class Session implements Pooled {
  usable = true;
  private readonly connection: SMTPConnection;
  /** Fails the step under way. */
  private fail: (error: unknown) => void = () => {};

  constructor({ host, port, from, implicit_tls, tls }: SettingsOf<"smtp">) {
    const encrypted = tls.mode !== "off";
    this.connection = new SMTPConnection({
      host,
      port,
      name: greetingName(toMailbox(from, "from")),
      secure: encrypted && (implicit_tls ?? port === IMPLICIT_TLS_PORT),
      requireTLS: encrypted,
      ignoreTLS: !encrypted,
      tls: tlsOptions(tls),
      connectionTimeout: CONNECT_TIMEOUT_MS,
      greetingTimeout: CONNECT_TIMEOUT_MS,
    });
    this.connection.on("error", (error) => this.end(error));
    this.connection.on("end", () => this.end(new Error("The mail server closed the connection")));
  }

  async open(user: string | null, pass = ""): Promise<this> {
    await this.step((done) => this.connection.connect(done));
    if (user) await this.step((done) => this.connection.login({ user, pass }, done));
    return this;
  }

  /** Nodemailer's own transports read this, though its types leave it out. */
  get offersSignIn(): boolean {
    return "allowsAuth" in this.connection && this.connection.allowsAuth === true;
  }

  send(
    envelope: SMTPConnection.Envelope,
    message: Readable,
    signal: StopSignal,
  ): Promise<SMTPConnection.SentMessageInfo> {
    const sending = this.step<SMTPConnection.SentMessageInfo>((done) =>
      this.connection.send(envelope, message, done),
    );
    return interruptible(sending, signal, () => this.end(signal.reason));
  }

  close(): void {
    if (!this.usable) return;
    this.usable = false;
    this.connection.close();
  }

  private step<Result = void>(start: (done: Done<Result>) => void): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.fail = reject;
      start((error, result) => (error ? this.end(error) : resolve(result as Result)));
    });
  }

  private end(reason: unknown): void {
    this.fail(reason);
    this.close();
  }
}

export class SmtpDriver implements MailDriver {
  readonly family = "smtp";
  private readonly pool: LinkPool<Session>;

  constructor(
    private readonly settings: SettingsOf<"smtp">,
    password: string | undefined,
  ) {
    const connect = async (): Promise<Session> =>
      new Session(settings).open(settings.username, password);
    this.pool = new LinkPool(settings.pool_size, connect);
  }

  async send(mail: Mail, signal: StopSignal): Promise<MailReceipt> {
    const from = toMailbox(this.settings.from, "from");
    const to = mail.to.map((text) => toMailbox(text, "to"));
    const cc = (mail.cc ?? []).map((text) => toMailbox(text, "cc"));
    const bcc = (mail.bcc ?? []).map((text) => toMailbox(text, "bcc"));
    const recipients = [...to, ...cc, ...bcc].map((mailbox) => mailbox.address);
    const barred = recipients.find(
      (one) => !isAllowedRecipient(one, this.settings.allowed_recipients),
    );
    if (barred) throw new PorticoError("forbidden", `This connection may not send to ${barred}.`);

    const replyTo = mail.replyTo ? toMailbox(mail.replyTo, "reply_to") : undefined;
    const message = compose(mail, { from, to, cc, replyTo });
    const { accepted, rejected } = await this.pool.use(signal, (session) =>
      session.send({ from: from.address, to: recipients }, message.createReadStream(), signal),
    );
    return { message_id: message.messageId(), accepted, rejected };
  }

  async test(signal: StopSignal): Promise<Proof> {
    const offersSignIn = await this.pool.use(signal, async (session) => session.offersSignIn);
    const { host, username } = this.settings;
    if (offersSignIn && !username) {
      const advice = "Unless it relays for Portico's address, set the user name and the password.";
      return { partly: `Connected to ${host} without the sign-in that it offers. ${advice}` };
    }
    return `Connected to ${host}${username ? ` as ${username}` : ""}. No mail was sent.`;
  }

  close(): void {
    this.pool.close();
  }
}
