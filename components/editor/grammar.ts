import type { languages } from "monaco-editor";
import type { ScriptLanguage } from "@/lib/scripts/schemas";

const SHARED = "and break continue def elif else for if in lambda not or pass return while";
const PYTHON =
  "as assert case class del except finally from global import is match nonlocal raise try with yield";

export const KEYWORDS: Record<ScriptLanguage, string[]> = {
  starlark: `${SHARED} load`.split(" "),
  python: `${SHARED} ${PYTHON}`.split(" "),
};

export const CONSTANTS = ["True", "False", "None"];

export function tokensOf(language: ScriptLanguage): languages.IMonarchLanguage {
  const word = (otherwise: string): languages.IExpandedMonarchLanguageAction => ({
    cases: { "@keywords": "keyword", "@constants": "number", "@default": otherwise },
  });
  return {
    keywords: KEYWORDS[language],
    constants: CONSTANTS,
    tokenizer: {
      root: [
        [/#.*/, "comment"],
        [/[rbfRBF]{0,2}("""|''')/, { token: "string", next: "@longString.$1" }],
        [/[rbfRBF]{0,2}("([^"\\]|\\.)*"?|'([^'\\]|\\.)*'?)/, "string"],
        [/0[xXoObB][\da-fA-F_]+|\d[\d_]*\.?\d*([eE][+-]?\d+)?/, "number"],
        [/@[\w.]+/, "function"],
        [/\w+(?=\()/, word("function")],
        [/\w+/, word("identifier")],
      ],
      longString: [
        [/[^\\"']+|\\./, "string"],
        [
          /"""|'''/,
          { cases: { "$#==$S2": { token: "string", next: "@pop" }, "@default": "string" } },
        ],
        [/./, "string"],
      ],
    },
  };
}

const BRACKETS: languages.CharacterPair[] = [
  ["{", "}"],
  ["[", "]"],
  ["(", ")"],
];
const INDENT: languages.IndentAction.Indent = 1;

export const CONFIGURATION: languages.LanguageConfiguration = {
  comments: { lineComment: "#" },
  brackets: BRACKETS,
  colorizedBracketPairs: [],
  autoClosingPairs: [
    ...BRACKETS.map(([open, close]) => ({ open, close })),
    ...['"', "'"].map((quote) => ({ open: quote, close: quote, notIn: ["string", "comment"] })),
  ],
  onEnterRules: [{ beforeText: /^[^#]*:\s*$/, action: { indentAction: INDENT } }],
  folding: { offSide: true },
};
