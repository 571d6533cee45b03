import { type DefaultTreeAdapterTypes as Tree, parse } from "parse5";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { toJsonText } from "./render";

/** A real parser, since `id="data"` may also stand in a comment, a script or another attribute. */
function findDataElements(html: string): Tree.Element[] {
  const found: Tree.Element[] = [];
  const pending: Tree.Node[] = [parse(html, { sourceCodeLocationInfo: true })];
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (
      "attrs" in node &&
      node.attrs.some(({ name, value }) => name === "id" && value === "data")
    ) {
      found.push(node);
    }
    if ("childNodes" in node) for (const child of node.childNodes) pending.push(child);
  }
  return found;
}

/** These occur only inside JSON's strings, where the escape means the same and is inert in HTML. */
function inertJson(data: Data): string {
  return toJsonText(data).replace(
    /[<>&\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Replaces the content of the page's one `id="data"` element, and leaves every other byte alone. */
export function replaceData(html: string, data: Data): string {
  const elements = findDataElements(html);
  if (elements.length !== 1) {
    const message = `The page must have one element with id="data", and it has ${elements.length}.`;
    throw new PorticoError("invalid_input", message);
  }
  const { startTag, endTag } = elements[0]?.sourceCodeLocation ?? {};
  if (!startTag || !endTag) {
    throw new PorticoError("invalid_input", `The element with id="data" needs a closing tag.`);
  }
  return html.slice(0, startTag.endOffset) + inertJson(data) + html.slice(endTag.startOffset);
}
