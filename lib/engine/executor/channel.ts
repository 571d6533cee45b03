/**
 * The socket between the server and one child. Each side has a `Channel`.
 *
 * Nearly all messages are small. Each is one line of JSON, and those that are sent in one turn of
 * the event loop leave in one write, which is what makes a round trip cost microseconds.
 *
 * The messages of the usual request hold only strings, and skip even JSON: a line gives their
 * lengths, and they follow it as they are.
 *
 * A large message, such as a 10 MiB body, would hold the sender's thread, then the socket, then the
 * receiver's thread. It is sent in pieces instead, and small messages pass between the pieces. So
 * messages about different jobs may arrive in any order. Messages about one job cannot: a job has
 * one message under way at a time, except for a "stop" and its reply, which make whatever went
 * before them pointless. A new message therefore calls off an unfinished one on the same subject.
 */
import type { Duplex } from "node:stream";
import type { Data } from "@/lib/kernel/data/data";
import { decodeData, encodeData } from "@/lib/kernel/data/encoding";
import { Assembler, isLarge, type Piece, piecesOf } from "@/lib/kernel/data/pieces";
import { nextSlice } from "@/lib/kernel/data/slices";

/** With no limit, each side would sit idle while the other works through a whole batch. */
const BATCH = 8;
/** A line of pieces is sent once it has this many characters, or this many pieces. */
const LINE_LENGTH = 4_096;
const LINE_PIECES = 256;
/** Starts a line of pieces. A whole message starts with "[". */
const PIECES_MARK = "+";
/** Starts a line of lengths, each of which ends with a comma. */
const TEXTS_MARK = "=";
const COMMA = 0x2c;
const ZERO = 0x30;

type Message = [kind: string, subject?: unknown, ...details: unknown[]];
/** With no pieces, it says that the message is called off. */
type PiecesLine = [serial: number, ...pieces: Piece[]];

export class Channel<Sent extends Message, Received> {
  private outgoing = "";
  private waiting = 0;
  private partialLine = "";
  /** A line of lengths, and as much of its strings as has come. */
  private partialTexts = "";
  private lastSerial = 0;
  /** The serial number of the large message that is being sent on each subject. */
  private readonly sending = new Map<unknown, number>();
  private readonly arriving = new Map<number, Assembler>();

  constructor(
    private readonly stream: Duplex,
    private readonly onMessage: (message: Received) => void,
  ) {
    stream.setEncoding("utf8");
    stream.on("data", (chunk: string) => this.receive(chunk));
    // The other side is gone, which its owner learns from `close`.
    stream.on("error", () => {});
  }

  /** A large message is read later, so it must not change. */
  send(...message: Sent): void {
    if (this.sending.size > 0) this.sending.delete(message[1]);
    if (isLarge(message)) void this.sendInPieces(message);
    else this.sendWhole(...message);
  }

  /** For a message that is known to be small, or that later ones on other subjects depend on. */
  sendWhole(...message: Sent): void {
    this.queue(`${encodeData(message)}\n`);
  }

  /** For a small message of strings alone. Half of a surrogate pair arrives as U+FFFD. */
  sendTexts(message: Sent & string[]): void {
    let lengths = TEXTS_MARK;
    let texts = "";
    for (const text of message) {
      lengths += `${text.length},`;
      texts += text;
    }
    this.queue(`${lengths}\n${texts}`);
  }

  private queue(text: string): void {
    if (this.outgoing === "") setImmediate(this.flush);
    this.outgoing += text;
    if (++this.waiting >= BATCH) this.flush();
  }

  readonly flush = (): void => {
    if (this.outgoing === "") return;
    this.stream.write(this.outgoing);
    this.outgoing = "";
    this.waiting = 0;
  };

  private async sendInPieces(message: Sent): Promise<void> {
    const [subject, serial] = [message[1], ++this.lastSerial];
    const isWanted = (): boolean => this.sending.get(subject) === serial && !this.stream.destroyed;
    this.sending.set(subject, serial);
    const pieces = piecesOf(message as Data, { cutsText: true });
    for (let next = pieces.next(); !next.done;) {
      await nextSlice();
      if (!isWanted()) return this.writePieces(serial, "");
      let text = "";
      for (let count = 0; !next.done && count < LINE_PIECES && text.length < LINE_LENGTH; count++) {
        text += `,${encodeData(next.value)}`;
        next = pieces.next();
      }
      await this.writePieces(serial, text);
    }
    if (isWanted()) this.sending.delete(subject);
  }

  /** Resolves when the socket has taken the line, so that no backlog builds up ahead of others. */
  private writePieces(serial: number, pieces: string): Promise<void> {
    this.flush();
    return new Promise((resolve) => {
      this.stream.write(`${PIECES_MARK}[${serial}${pieces}]\n`, () => resolve());
    });
  }

  private receive(arrived: string): void {
    const chunk = this.partialTexts + arrived;
    this.partialTexts = "";
    let start = 0;
    let hadPieces = false;
    for (let end = chunk.indexOf("\n"); end !== -1; end = chunk.indexOf("\n", start)) {
      const line = this.partialLine + chunk.slice(start, end);
      this.partialLine = "";
      start = end + 1;
      if (line.startsWith(TEXTS_MARK)) start = this.receiveTexts(line, chunk, start);
      else if (line.startsWith(PIECES_MARK)) {
        hadPieces = true;
        this.receivePieces(decodeData<PiecesLine>(line.slice(PIECES_MARK.length)));
      } else this.onMessage(decodeData<Received>(line));
    }
    this.partialLine += chunk.slice(start);
    if (!hadPieces) return;
    // Node would otherwise read megabytes more before it turned to anything else.
    this.stream.pause();
    setImmediate(() => this.stream.resume());
  }

  /** Gives the place in `chunk` from which to read on. */
  private receiveTexts(lengths: string, chunk: string, start: number): number {
    const texts: string[] = [];
    let end = start;
    for (let at = TEXTS_MARK.length, length = 0; at < lengths.length; at++) {
      const code = lengths.charCodeAt(at);
      if (code !== COMMA) length = 10 * length + code - ZERO;
      else {
        texts.push(chunk.slice(end, (end += length)));
        length = 0;
      }
    }
    if (end <= chunk.length) this.onMessage(texts as Received);
    else this.partialTexts = `${lengths}\n${chunk.slice(start)}`;
    return end;
  }

  private receivePieces([serial, ...pieces]: PiecesLine): void {
    const assembler = this.arriving.get(serial) ?? new Assembler();
    let message: Data | undefined;
    for (const piece of pieces) message = assembler.take(piece);
    if (message === undefined && pieces.length > 0) this.arriving.set(serial, assembler);
    else this.arriving.delete(serial);
    if (message !== undefined) this.onMessage(message as Received);
  }
}
