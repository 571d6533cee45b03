"use client";
import { useQuery } from "@tanstack/react-query";
import type { editor } from "monaco-editor";
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { useTheme } from "@/components/shell/theme";
import { QueryView } from "@/components/ui/states";
import type { Finding } from "@/lib/scripts/schemas";
import type { Vocabulary } from "./assistance";
import type { Monaco } from "./monaco";
import { registerProviders } from "./providers";

const FONT = '"JetBrains Mono Variable", ui-monospace, monospace';

const OPTIONS: editor.IStandaloneEditorConstructionOptions = {
  ariaLabel: "Source. Press Escape, then Tab, to leave the editor",
  automaticLayout: true,
  fixedOverflowWidgets: true,
  fontFamily: FONT,
  fontSize: 13,
  lineHeight: 21,
  lineNumbersMinChars: 4,
  minimap: { enabled: false },
  overviewRulerBorder: false,
  padding: { top: 12, bottom: 12 },
  quickSuggestions: { other: true, strings: true, comments: false },
  // Enter after a whole word, such as `pass`, starts a new line.
  acceptSuggestionOnEnter: "smart",
  scrollbar: { alwaysConsumeMouseWheel: false, useShadows: false, verticalScrollbarSize: 10 },
  scrollBeyondLastLine: false,
  renderFinalNewline: "on",
  wordWrap: "on",
  wrappingIndent: "indent",
  wordBasedSuggestions: "off",
};

export interface Position {
  line: number;
  column: number;
}

interface CodeEditorProps {
  value: string;
  onChange(value: string): void;
  vocabulary: Vocabulary;
  findings: readonly Finding[];
  /** The cursor goes here whenever this is a new object. */
  cursor: Position | undefined;
  /** A line to tint, as the one that a request failed at. */
  faultLine: number | undefined;
}

async function loadMonaco(): Promise<Monaco> {
  // Monaco measures its font once, so the font has to be there first.
  const [{ monaco }] = await Promise.all([import("./monaco"), document.fonts.load(`13px ${FONT}`)]);
  return monaco;
}

export function CodeEditor(props: CodeEditorProps): ReactNode {
  const loaded = useQuery({
    queryKey: ["monaco"],
    queryFn: loadMonaco,
    staleTime: "static",
    structuralSharing: false,
  });
  return <QueryView query={loaded}>{(monaco) => <Editor monaco={monaco} {...props} />}</QueryView>;
}

/** Scripts count columns in code points, and Monaco in UTF-16 units. */
function locate(
  model: editor.ITextModel,
  { line, column }: Position,
): { lineNumber: number; column: number } {
  const lineNumber = Math.max(1, Math.min(line, model.getLineCount()));
  const before = [...model.getLineContent(lineNumber)].slice(0, Math.max(column - 1, 0));
  return { lineNumber, column: before.join("").length + 1 };
}

function toMarker(monaco: Monaco, model: editor.ITextModel, finding: Finding): editor.IMarkerData {
  const start = locate(model, finding);
  return {
    message: finding.message,
    severity: monaco.MarkerSeverity[finding.severity === "error" ? "Error" : "Warning"],
    startLineNumber: start.lineNumber,
    startColumn: start.column,
    endLineNumber: start.lineNumber,
    endColumn: Math.max(model.getWordAtPosition(start)?.endColumn ?? 0, start.column + 1),
  };
}

/** Tab indents. Escape hands it back to the page until the editor is entered again. */
function releaseTabOnEscape(monaco: Monaco, instance: editor.IStandaloneCodeEditor): void {
  instance.onKeyDown(({ keyCode }) => {
    const { Escape, Tab, Shift } = monaco.KeyCode;
    if (keyCode === Tab || keyCode === Shift) return;
    instance.updateOptions({ tabFocusMode: keyCode === Escape });
  });
  instance.onDidBlurEditorText(() => instance.updateOptions({ tabFocusMode: false }));
}

/** What Monaco's own commands call, and its types leave out. */
interface TokenizedModel extends editor.ITextModel {
  tokenization: { forceTokenization(lineNumber: number): void };
}

/**
 * Monaco closes a bracket or indents a block only once it has read the lines above, which it does
 * when the browser is idle. On a busy machine the same keys would then write other text.
 */
function tokenizeBeforeEachKey(instance: editor.IStandaloneCodeEditor): void {
  instance.onKeyDown(() => {
    const model = instance.getModel() as TokenizedModel | null;
    model?.tokenization.forceTokenization(instance.getPosition()?.lineNumber ?? 1);
  });
}

function Editor({ monaco, ...props }: CodeEditorProps & { monaco: Monaco }): ReactNode {
  const { value, vocabulary, findings, cursor, faultLine } = props;
  const container = useRef<HTMLDivElement>(null);
  const [instance, setInstance] = useState<editor.IStandaloneCodeEditor>();
  const model = instance?.getModel();
  const { isDark } = useTheme();
  const latest = useEffectEvent(() => props);

  useEffect(
    () => monaco.editor.setTheme(isDark ? "portico-dark" : "portico-light"),
    [monaco, isDark],
  );

  useEffect(() => {
    if (!container.current) return;
    const { value, vocabulary } = latest();
    const created = monaco.editor.create(container.current, {
      ...OPTIONS,
      value,
      language: vocabulary.language,
    });
    created.onDidChangeModelContent(() => {
      const typed = created.getValue();
      // At once, or a render that is one keystroke behind would be written back over the text.
      if (!sameText(typed, latest().value)) flushSync(() => latest().onChange(typed));
    });
    releaseTabOnEscape(monaco, created);
    tokenizeBeforeEachKey(created);
    const providers = registerProviders(monaco, () => latest().vocabulary);
    setInstance(created);
    return () => [...providers, created].forEach((resource) => resource.dispose());
  }, [monaco]);

  useEffect(() => {
    if (!model || sameText(model.getValue(), value)) return;
    // An edit, so that it can be undone.
    model.pushStackElement();
    model.pushEditOperations(null, [{ range: model.getFullModelRange(), text: value }], () => null);
    model.pushStackElement();
  }, [model, value]);

  useEffect(() => {
    if (model) monaco.editor.setModelLanguage(model, vocabulary.language);
  }, [monaco, model, vocabulary.language]);

  useEffect(() => {
    if (!model) return;
    const markers = findings.map((finding) => toMarker(monaco, model, finding));
    monaco.editor.setModelMarkers(model, "portico", markers);
  }, [monaco, model, findings]);

  useEffect(() => {
    if (!instance || !model || !cursor) return;
    const position = locate(model, cursor);
    instance.setPosition(position);
    instance.revealPositionInCenterIfOutsideViewport(position);
    instance.focus();
    container.current?.scrollIntoView({ block: "nearest" });
    const range = monaco.Range.fromPositions(position);
    const options = { isWholeLine: true, className: "bg-warning-soft" };
    const highlight = instance.createDecorationsCollection([{ range, options }]);
    const timer = setTimeout(() => highlight.clear(), 1500);
    return () => {
      clearTimeout(timer);
      highlight.clear();
    };
  }, [monaco, instance, model, cursor]);

  useEffect(() => {
    if (!instance || faultLine === undefined) return;
    const range = new monaco.Range(faultLine, 1, faultLine, 1);
    const options = { isWholeLine: true, className: "bg-danger-soft" };
    const tint = instance.createDecorationsCollection([{ range, options }]);
    instance.revealLineInCenterIfOutsideViewport(faultLine);
    return () => tint.clear();
  }, [monaco, instance, faultLine]);

  return <div ref={container} className="absolute inset-0 [&_.monaco-editor]:font-sans!" />;
}

/** Monaco drops a byte order mark and makes line ends alike, which is no edit. */
function sameText(a: string, b: string): boolean {
  const normalize = (text: string): string => text.replace(/^\uFEFF|\r(?=\n)/g, "");
  return normalize(a) === normalize(b);
}
