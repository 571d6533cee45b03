import { BUILTINS } from "./builtins";
import type { DialectName } from "./dialects";
import { catalogEntries, type ReferenceEntry } from "./help/entries";
import { MODULES } from "./modules";

export { moduleEntries } from "./help/entries";

/** Every builtin, method and module member of a dialect, as `help` shows them. */
export function languageReference(dialect: DialectName): ReferenceEntry[] {
  return catalogEntries({ builtins: BUILTINS, modules: MODULES }, dialect);
}
