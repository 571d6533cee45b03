import type { ProgramContent, SourceModule } from "./sandbox/contract";
import type { ScriptLanguage } from "./schemas";
import type { ScriptVersion } from "./types";

/** A source, saved or not, with the library versions that it loads. */
export interface Linked {
  name: string;
  language: ScriptLanguage;
  source: string;
  libraries: readonly ScriptVersion[];
}

export function versionKey(scriptId: string, number: number): string {
  return `${scriptId}@${number}`;
}

/** Every library version that `libraries` reach, themselves included, each once. */
export function closureOf(libraries: readonly ScriptVersion[]): ScriptVersion[] {
  const reached = new Map(libraries.map((each) => [versionKey(each.scriptId, each.number), each]));
  for (const library of reached.values()) {
    for (const next of library.libraries) reached.set(versionKey(next.scriptId, next.number), next);
  }
  return [...reached.values()];
}

export function programOf(root: Linked): ProgramContent {
  const closure = closureOf(root.libraries);
  const keys = closure.map((library) => versionKey(library.scriptId, library.number));
  const moduleOf = ({ name, language, source, libraries }: Linked): SourceModule => ({
    file: name,
    language,
    source,
    links: libraries.map((library) => [
      library.name,
      1 + keys.indexOf(versionKey(library.scriptId, library.number)),
    ]),
  });
  return { modules: [root, ...closure].map(moduleOf) };
}
