// Only the parts of Monaco that the editor uses. Import this file lazily: it is large.
import "monaco-editor/features/bracketMatching/register.js";
import "monaco-editor/features/clipboard/register.js";
import "monaco-editor/features/codeEditor/register.js";
import "monaco-editor/features/codicon/register.js";
import "monaco-editor/features/comment/register.js";
import "monaco-editor/features/find/register.js";
import "monaco-editor/features/folding/register.js";
import "monaco-editor/features/gotoError/register.js";
import "monaco-editor/features/hover/register.js";
import "monaco-editor/features/linesOperations/register.js";
import "monaco-editor/features/multicursor/register.js";
import "monaco-editor/features/parameterHints/register.js";
import "monaco-editor/features/snippet/register.js";
import "monaco-editor/features/toggleTabFocusMode/register.js";
import "monaco-editor/features/wordOperations/register.js";
import "monaco-editor/editor/contrib/suggest/browser/suggestController.js";
import * as monaco from "monaco-editor/editor.js";
import { CONFIGURATION, tokensOf } from "./grammar";
import { themeData } from "./themes";

self.MonacoEnvironment = {
  getWorker: () => new Worker(new URL("./editor.worker.ts", import.meta.url), { type: "module" }),
};

for (const id of ["starlark", "python"] as const) {
  monaco.languages.register({ id });
  monaco.languages.setMonarchTokensProvider(id, tokensOf(id));
  monaco.languages.setLanguageConfiguration(id, CONFIGURATION);
}

for (const scheme of ["light", "dark"] as const) {
  monaco.editor.defineTheme(`portico-${scheme}`, themeData(scheme));
}

export { monaco };
export type Monaco = typeof monaco;
