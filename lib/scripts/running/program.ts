import type { ProgramContent, SourceModule } from "../sandbox/contract";
import type { ScriptLanguage } from "../schemas";
import type { ScriptVersion } from "../types";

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

/** From this much source, compiling takes longer than a request beside it should wait. */
const LARGE_PROGRAM_CHARACTERS = 32 * 1024;

export function isLarge({ modules }: ProgramContent): boolean {
  return modules.reduce((sum, { source }) => sum + source.length, 0) > LARGE_PROGRAM_CHARACTERS;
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
