import type { editor } from "monaco-editor";

/** Monaco takes no CSS variables, so these repeat the colours of app/globals.css. */
const PALETTES = {
  light: {
    surface: "#ffffff",
    subtle: "#f7f7f5",
    line: "#e4e4df",
    ink: "#1b1f1f",
    muted: "#666d6c",
    selection: "#cfe8e3",
    keyword: "#8a3a9c",
    string: "#0d6b63",
    number: "#9a4f00",
    function: "#27589f",
  },
  dark: {
    surface: "#181b1c",
    subtle: "#1e2223",
    line: "#2b3031",
    ink: "#e8eae8",
    muted: "#8f9896",
    selection: "#204641",
    keyword: "#d5a3e6",
    string: "#7fd1b9",
    number: "#e8b65e",
    function: "#8fb6f2",
  },
};

export function themeData(scheme: "light" | "dark"): editor.IStandaloneThemeData {
  const palette = PALETTES[scheme];
  const tokens = ["keyword", "string", "number", "function"] as const;
  return {
    base: scheme === "dark" ? "vs-dark" : "vs",
    inherit: true,
    rules: [
      { token: "", foreground: palette.ink },
      { token: "comment", foreground: palette.muted },
      ...tokens.map((token) => ({ token, foreground: palette[token] })),
    ],
    colors: {
      "editor.background": palette.surface,
      "editor.foreground": palette.ink,
      "editor.lineHighlightBackground": palette.subtle,
      "editor.selectionBackground": palette.selection,
      "editorLineNumber.foreground": palette.muted,
      "editorLineNumber.activeForeground": palette.ink,
      "editorIndentGuide.background1": palette.line,
      "scrollbarSlider.background": `${palette.muted}33`,
      "editorWidget.background": palette.subtle,
      "editorWidget.border": palette.line,
      "editorSuggestWidget.selectedBackground": palette.selection,
      "editorSuggestWidget.selectedForeground": palette.ink,
      "editorSuggestWidget.selectedIconForeground": palette.ink,
      "editorSuggestWidget.highlightForeground": palette.string,
      "editorSuggestWidget.focusHighlightForeground": palette.string,
    },
  };
}
