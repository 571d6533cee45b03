// What differs between two versions, apart from their text. The portal uses this file too.
import type { LoadedLibrary, ScriptFunction, VersionDiff } from "./schemas";

export type LibraryChange = VersionDiff["libraries"][number];

export function libraryChanges(
  before: readonly LoadedLibrary[],
  after: readonly LoadedLibrary[],
): LibraryChange[] {
  // By id, since an import may have changed to a library's new name.
  const versionIn = (libraries: readonly LoadedLibrary[], id: string): number | null =>
    libraries.find((library) => library.script_id === id)?.version ?? null;
  const names = new Map([...before, ...after].map(({ script_id, name }) => [script_id, name]));
  return [...names]
    .map(([id, name]) => ({ name, from: versionIn(before, id), to: versionIn(after, id) }))
    .filter(({ from, to }) => from !== to);
}

/** The changes that no line of the source shows: both load the library, at different versions. */
export function libraryMoves(
  before: readonly LoadedLibrary[],
  after: readonly LoadedLibrary[],
): LibraryChange[] {
  return libraryChanges(before, after).filter(({ from, to }) => from !== null && to !== null);
}

export function describeLibraryChange({ name, from, to }: LibraryChange): string {
  if (from === null) return `${name} version ${to} is added`;
  if (to === null) return `${name} version ${from} is no longer loaded`;
  return `${name} moves from version ${from} to version ${to}`;
}

export function droppedTests(
  before: readonly ScriptFunction[],
  after: readonly ScriptFunction[],
): string[] {
  const kept = new Set(after.map(({ name }) => name));
  return before
    .map(({ name }) => name)
    .filter((name) => name.startsWith("test_") && !kept.has(name));
}
