import type { editor, IDisposable, IMarkdownString, IPosition, languages } from "monaco-editor";
import {
  describeAt,
  signatureAt,
  type Suggestion,
  suggestionsAt,
  type Vocabulary,
} from "./assistance";
import type { Monaco } from "./monaco";

const ITEM_KINDS: Record<Suggestion["kind"], keyof typeof languages.CompletionItemKind> = {
  function: "Function",
  method: "Method",
  type: "Class",
  module: "Module",
  constant: "Constant",
  request_key: "Field",
  keyword: "Keyword",
  connection: "Reference",
  parameter: "Property",
  word: "Text",
};

function textBefore(model: editor.ITextModel, position: IPosition): string {
  return model.getValue().slice(0, model.getOffsetAt(position));
}

/** A docstring is its author's text: it may have `code`, and no link, image or tag. */
function asMarkdown(doc: string): IMarkdownString {
  const escape = (text: string): string => (text.startsWith("`") ? text : `\\${text}`);
  return { value: doc.replace(/`[^`]*`|[\\[\]<>*_#]/g, escape) };
}

/** Registers completions, hover and signature help. They read the vocabulary when they are asked. */
export function registerProviders(monaco: Monaco, vocabulary: () => Vocabulary): IDisposable[] {
  const dialects = ["starlark", "python"];
  return [
    monaco.languages.registerCompletionItemProvider(dialects, {
      triggerCharacters: [".", '"', "'"],
      provideCompletionItems(model, position) {
        const { lineNumber, column } = position;
        const { startColumn } = model.getWordUntilPosition(position);
        const range = new monaco.Range(lineNumber, startColumn, lineNumber, column);
        const suggestions = suggestionsAt(textBefore(model, position), vocabulary());
        return {
          suggestions: suggestions.map(({ label, kind, detail, doc }) => ({
            label,
            insertText: label,
            kind: monaco.languages.CompletionItemKind[ITEM_KINDS[kind]],
            detail,
            documentation: doc && asMarkdown(doc),
            range,
          })),
        };
      },
    }),
    monaco.languages.registerHoverProvider(dialects, {
      provideHover(model, position) {
        const word = model.getWordAtPosition(position);
        const end = word && { lineNumber: position.lineNumber, column: word.endColumn };
        const entry = end && describeAt(textBefore(model, end), vocabulary());
        if (!entry) return null;
        const heading = { value: "```\n" + (entry.signature ?? entry.name) + "\n```" };
        return { contents: [heading, asMarkdown(entry.doc)] };
      },
    }),
    monaco.languages.registerSignatureHelpProvider(dialects, {
      signatureHelpTriggerCharacters: ["(", ","],
      signatureHelpRetriggerCharacters: ["=", ")"],
      provideSignatureHelp(model, position) {
        const help = signatureAt(textBefore(model, position), vocabulary());
        if (!help) return null;
        const signature: languages.SignatureInformation = {
          label: help.signature,
          documentation: asMarkdown(help.doc),
          parameters: help.parameters.map(({ start, end }) => ({ label: [start, end] })),
        };
        const value = { signatures: [signature], activeSignature: 0, activeParameter: help.active };
        return { value, dispose() {} };
      },
    }),
  ];
}
