// Gives an HTTP answer both its `body` and its `content`, though the server sends only one of them.
// So recordings and journals hold an answer once, and a stub or an old recording gets `content` too.
import type { Data } from "@/lib/kernel/data/data";
import { dictGet, dictOf, dictEntries, isDict } from "@/lib/kernel/data/dict";
import { decoderFor, mediaType } from "@/lib/kernel/http/charset";
import {
  after,
  Dict,
  fromData,
  fromDataInSteps,
  type Outcome,
  type Value,
} from "@/lib/engine/language";

/**
 * `content` can be looked up, but is not among the keys. Bytes are not JSON, and scripts return,
 * store and encode whole answers. It also takes no memory until it is read.
 */
class Answer extends Dict {
  private content: Value | undefined;

  constructor(private readonly source: string | Uint8Array) {
    super();
  }

  override has(key: Value): boolean {
    return key === "content" || super.has(key);
  }

  override get(key: Value): Value | undefined {
    const stored = super.get(key);
    if (stored !== undefined || key !== "content") return stored;
    const { source } = this;
    return (this.content ??= fromData(
      typeof source === "string" ? new TextEncoder().encode(source) : source,
    ));
  }
}

export function readHttpAnswer(sent: Data): Outcome {
  if (!isDict(sent)) return fromDataInSteps(sent);
  const [body, content, headers] = ["body", "content", "headers"].map((key) => dictGet(sent, key));
  const source = content ?? body;
  if (typeof source !== "string" && !(source instanceof Uint8Array)) return fromDataInSteps(sent);

  const entries = dictEntries(sent).flatMap(([key, value]): [Data, Data][] => {
    if (key !== "content") return [[key, value]];
    if (body !== undefined) return [];
    const type = isDict(headers) ? dictGet(headers, "content-type") : undefined;
    const decoder = decoderFor(mediaType(typeof type === "string" ? type : undefined));
    return [["body", typeof source === "string" ? source : decoder.decode(source)]];
  });
  return after(fromDataInSteps(dictOf(entries)), (fields) =>
    new Answer(source).update(fields as Dict),
  );
}
