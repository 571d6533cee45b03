/** An uncaught exception or a halt, as the host and the script's author see it. */
import type { ScriptFailure, TracebackFrame } from "./api";
import {
  Exception,
  FAILURE,
  Halt,
  finish,
  isException,
  machine,
  qualifiedName,
  str,
} from "./runtime";
import type { TraceEntry } from "./runtime";
import { inDialect } from "./runtime/script-code";
import { adviceFor } from "./universe";

const LONGEST_MESSAGE = 8192;
const LONGEST_LINE = 200;
/** Of a long traceback, this many frames are kept at each end. */
const KEPT_FRAMES = 25;
const MAX_CAUSES = 5;

function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text;
}

function framesOf(trace: readonly TraceEntry[]): TracebackFrame[] {
  const kept =
    trace.length > 2 * KEPT_FRAMES
      ? [...trace.slice(0, KEPT_FRAMES), ...trace.slice(-KEPT_FRAMES)]
      : trace;
  return kept.toReversed().map(({ name, source, offset }) => {
    const position = source.position(offset);
    return {
      ...position,
      filename: source.filename,
      name,
      sourceLine: clip(source.line(position.line), LONGEST_LINE),
    };
  });
}

function formatFrames(trace: readonly TraceEntry[]): string {
  const entries = framesOf(trace).map(
    ({ filename, line, column, name, sourceLine }) =>
      `  ${filename}:${line}:${column}: in ${name}\n    ${sourceLine.trim()}\n`,
  );
  const shown = entries.filter(
    (entry, i) => i < 3 || entries.slice(i - 3, i).some((earlier) => earlier !== entry),
  );
  const hidden = trace.length - shown.length;
  const note = hidden > 0 ? `  (${hidden} more calls are not shown)\n` : "";
  return trace.length > 0 ? `Traceback (most recent call last):\n${shown.join("")}${note}` : "";
}

/** `__str__` is the script's own code, and may fail in its turn. */
function messageOf(exception: Exception): string {
  const dialect = exception.trace[0]?.dialect ?? machine.dialect;
  try {
    const message = clip(
      inDialect(dialect, () => finish(str(exception))),
      LONGEST_MESSAGE,
    );
    const { explanation } = exception;
    if (explanation) return message ? `${message}: ${explanation}` : explanation;
    const name =
      isException(exception, "NameError") && /^name '(\w+)' is not defined$/.exec(message)?.[1];
    return name ? message + adviceFor(name, dialect.name, []) : message;
  } catch {
    return "<exception str() failed>";
  }
}

function formatException(exception: Exception, message: string, depth = 0): string {
  const earlier = exception.cause ?? (exception.hidesContext ? null : exception.context);
  const link = exception.cause
    ? "The above exception was the direct cause of the following exception:"
    : "During handling of the above exception, another exception occurred:";
  const before =
    earlier && depth < MAX_CAUSES
      ? `${formatException(earlier, messageOf(earlier), depth + 1)}\n\n${link}\n\n`
      : "";
  const python = (exception.trace[0]?.dialect ?? machine.dialect).pythonSyntax;
  let label = python ? qualifiedName(exception.type).replace(/^__main__\./, "") : "Error";
  if (exception.type === FAILURE) label = "Error in fail";
  return `${before}${formatFrames(exception.trace)}${label}${message && `: ${message}`}`;
}

export function describeFailure(thrown: Exception | Halt): ScriptFailure {
  const frames = framesOf(thrown.trace);
  if (thrown instanceof Halt) {
    const { kind, message, detail } = thrown;
    return {
      kind,
      type: "",
      message,
      frames,
      detail,
      traceback: `${formatFrames(thrown.trace)}Error: ${message}`,
    };
  }
  const message = messageOf(thrown);
  const kind = thrown.type === FAILURE ? "fail" : "error";
  return {
    kind,
    type: thrown.type.name,
    message,
    frames,
    detail: thrown,
    traceback: formatException(thrown, message),
  };
}
