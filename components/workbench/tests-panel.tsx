"use client";
import { CircleCheck, CircleX, FlaskConical } from "lucide-react";
import type { ReactNode } from "react";
import { describeError } from "@/components/api/client";
import { useApiMutation } from "@/components/api/hooks";
import { useScript } from "@/components/scripts/script-context";
import { cn } from "@/components/ui/cn";
import { Code, CodeBlock } from "@/components/ui/code";
import { formatDuration, plural } from "@/components/ui/format";
import { Notice } from "@/components/ui/notice";
import { EmptyState } from "@/components/ui/states";
import type { Finding, TestResult } from "@/lib/scripts/schemas";
import { useDraft } from "./draft";
import { useJump } from "./jump";
import { RunButton } from "./panel-actions";

export interface TestReport {
  /** The source that was tested. */
  source: string;
  tests: TestResult[];
  /** It comes from a refused save, which names only the tests that failed. */
  isRefusal?: boolean;
}

/** Undefined for a save that was refused before its tests ran. */
export function refusalReport(findings: Finding[], source: string): TestReport | undefined {
  const tests = findings.flatMap(({ line, column, message }) => {
    const [, name, error = ""] = /^(test_\S*) failed: ([^]*)/.exec(message) ?? [];
    const unknown = { traceback: null, log: "", duration_ms: 0 };
    return name ? [{ name, passed: false, error, line, column, ...unknown }] : [];
  });
  return tests.length > 0 ? { source, tests, isRefusal: true } : undefined;
}

interface TestsPanelProps {
  report: TestReport | undefined;
  onReport(report: TestReport): void;
}

export function TestsPanel({ report, onReport }: TestsPanelProps): ReactNode {
  const { id } = useScript();
  const { source, language } = useDraft();
  const run = useApiMutation("POST /portal/scripts/{id}/test", {
    refresh: false,
    onSuccess: ({ tests }, input) => onReport({ tests, source: input.source ?? "" }),
  });
  const tests = report?.tests ?? [];
  const isStale = report?.source !== source;
  const passed = tests.filter((test) => test.passed).length;
  return (
    <>
      <div className="flex items-center justify-between gap-3">
        <p role="status">
          {tests.length > 0 && (
            <span className="font-medium">
              {report?.isRefusal
                ? `${plural(tests.length, "test")} failed, so the save was refused`
                : `${passed} of ${tests.length} passed`}
            </span>
          )}
          {tests.length > 0 && isStale && (
            <span className="text-muted">, before your latest edit</span>
          )}
        </p>
        <RunButton loading={run.isPending} onClick={() => run.mutate({ id, source, language })}>
          Run tests
        </RunButton>
      </div>
      {run.error && <Notice tone="danger">{describeError(run.error)}</Notice>}
      {tests.length === 0 ? (
        <EmptyState
          icon={FlaskConical}
          title={report ? "This source has no tests" : "No tests have run yet"}
        >
          Every save runs the <Code>test_*</Code> functions, with platform calls answered by{" "}
          <Code>testing.replay</Code> or <Code>testing.stub</Code>.
        </EmptyState>
      ) : (
        <ul aria-label="Test results" className="divide-y rounded-md border">
          {tests.map((test) => (
            <TestRow key={test.name} test={test} isStale={isStale} />
          ))}
        </ul>
      )}
    </>
  );
}

function TestRow({ test, isStale }: { test: TestResult; isStale: boolean }): ReactNode {
  const jump = useJump();
  return (
    <li className="flex flex-col gap-2 p-2">
      <button className="flex min-h-6 items-center gap-2 text-left" onClick={() => jump(test)}>
        {test.passed ? (
          <CircleCheck
            role="img"
            aria-label="Passed"
            className={cn("size-4 shrink-0", isStale ? "text-muted" : "text-success")}
          />
        ) : (
          <CircleX role="img" aria-label="Failed" className="size-4 shrink-0 text-danger" />
        )}
        <code className="min-w-0 flex-1 truncate text-xs">{test.name}</code>
        <span className="text-xs text-muted">
          {test.passed ? formatDuration(test.duration_ms) : `Line ${test.line}`}
        </span>
      </button>
      {test.error && (
        <CodeBlock wrap label={`${test.name} failure`} text={test.error} className="text-danger" />
      )}
      {test.log && <CodeBlock wrap label={`${test.name} log`} text={test.log} />}
    </li>
  );
}
