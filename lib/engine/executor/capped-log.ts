import { MAX_LOG_BYTES } from "./job";

const CUT_MARK = "\n[the log was cut at 64 KiB]\n";

/** What a job printed, up to the limit. */
export class CappedLog {
  text = "";
  private room = MAX_LOG_BYTES;

  write(text: string): void {
    if (this.room < 0) return;
    // Its length settles the matter for a huge string, without a pass over it.
    const bytes = text.length > this.room ? text.length : Buffer.byteLength(text);
    if (bytes <= this.room) {
      this.text += text;
    } else {
      const { read } = new TextEncoder().encodeInto(text, new Uint8Array(this.room));
      this.text += text.slice(0, read) + CUT_MARK;
    }
    this.room -= bytes;
  }
}
