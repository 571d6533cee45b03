// Where each thing goes in an exported folder. Paths are relative to it, and always use `/`.

/** Each file's text, by its path. */
export type Files = Record<string, string>;

export const INDEX_FILE = "portico.json";
/** What the export saw on the server, by which an import knows what has changed there since. */
export const LOCK_FILE = "portico.lock";
/** The files that triggers keep beside the scripts. A command reads them before it has a server. */
export const SHARED_FILES = ["tools.json"];
export const FORMAT = 1;
/** The most that an import sends over HTTP. */
export const MAX_IMPORT_BYTES = 64 * 2 ** 20;

export const EXTENSIONS = { starlark: "star", python: "py" } as const;

const SEGMENT = String.raw`[^/\\.][^/\\]*`;
export const SCRIPT_FILE = new RegExp(`^scripts/(${SEGMENT})/(${SEGMENT})\\.(star|py|json)$`);
export const RECORDING_FILE = new RegExp(
  `^recordings/(${SEGMENT}/${SEGMENT})/(${SEGMENT})\\.json$`,
);

export function isOurs(file: string): boolean {
  return (
    [LOCK_FILE, ...SHARED_FILES].includes(file) ||
    SCRIPT_FILE.test(file) ||
    RECORDING_FILE.test(file)
  );
}

function escape(character: string): string {
  return `%${character.charCodeAt(0).toString(16)}`;
}

/**
 * A name as one segment of a path. A first dot would hide the file or leave the folder, and names
 * that differ only by case would be one file on macOS and Windows.
 */
export function toSegment(name: string, siblings: readonly string[]): string {
  const lower = name.toLowerCase();
  const clashes = siblings.some((other) => other !== name && other.toLowerCase() === lower);
  return name.replace(clashes ? /^\.|[A-Z]/g : /^\./, escape);
}

export function fromSegment(segment: string): string {
  return segment.replace(/%([0-9a-f]{2})/gi, (_all, hex: string) =>
    String.fromCharCode(parseInt(hex, 16)),
  );
}
