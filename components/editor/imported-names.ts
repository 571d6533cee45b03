/** What a Python script's imports call things, read from text that may be half typed. */

const IMPORT = /^[ \t]*(?:from +([\w.]+) +)?import +(\([^)]*\)|.*)/gm;
const UNFINISHED_FROM = /(?:^|\n)[ \t]*from +([\w.]+) +import +(?:\([\w\s,]*|[\w ,]*)$/;

/** A dotted name as the reference has it: `ET.parse` is `xml.etree.ElementTree.parse`. */
export function fullName(name: string, source: string): string {
  const [first, ...rest] = name.split(".");
  for (const [, module, list = ""] of source.matchAll(IMPORT)) {
    for (const item of list.replace(/#.*|[()]/g, "").split(",")) {
      const [original, alias = original] = item.trim().split(/ +as +/);
      if (original && alias === first)
        return [...(module ? [module] : []), original, ...rest].join(".");
    }
  }
  return name;
}

/** The module of the `from … import` that the text ends in, if it does. */
export function moduleBeingImported(before: string): string | undefined {
  return UNFINISHED_FROM.exec(before)?.[1];
}
