import type { ReactNode } from "react";
import { formatValue } from "@/components/api/exact-json";
import { cn } from "@/components/ui/cn";
import { JsonBlock } from "@/components/ui/code";
import { formatDuration } from "@/components/ui/format";
import { Notice } from "@/components/ui/notice";
import type { PlatformCall } from "@/lib/scripts/schemas";

/** The argument that says most about a call: its SQL, path, key or subject. */
export function gist(args: unknown): string {
  const { sql, path, key, subject, question } = (args ?? {}) as Record<string, unknown>;
  return formatValue(sql ?? path ?? key ?? subject ?? question ?? args).slice(0, 200);
}

/** What a call was given, and what came of it. */
export function CallValues({
  call,
}: {
  call: Pick<PlatformCall, "args" | "result" | "error">;
}): ReactNode {
  return (
    <>
      <JsonBlock label="arguments" value={call.args} />
      {call.result !== undefined && <JsonBlock label="call result" value={call.result} />}
      {call.error && <Notice tone="warning">{call.error}</Notice>}
    </>
  );
}

/** Each platform call, with a bar for when it ran within `totalMs`. */
export function CallTimeline({
  calls,
  totalMs,
}: {
  calls: PlatformCall[];
  totalMs: number;
}): ReactNode {
  const span = Math.max(totalMs, ...calls.map((call) => call.started_ms + call.duration_ms)) || 1;
  const percent = (ms: number): string => `${(ms / span) * 100}%`;
  return (
    <ol className="divide-y rounded-md border">
      {calls.map((call, index) => (
        <li key={index}>
          <details>
            <summary className="block px-2.5 py-2 -outline-offset-2 hover:bg-subtle/60">
              <span className="flex gap-2 text-xs">
                <code className={cn("font-medium", call.error && "text-danger")}>{call.tool}</code>
                <code className="min-w-0 flex-1 truncate text-muted">{gist(call.args)}</code>
                <span className="text-muted tabular-nums">
                  {call.error ? "failed" : formatDuration(call.duration_ms)}
                </span>
              </span>
              <span className="mt-1.5 block h-1 overflow-clip rounded-full bg-subtle">
                <span
                  className={cn(
                    "block h-full min-w-1 rounded-full",
                    call.error ? "bg-danger" : "bg-accent",
                  )}
                  style={{ marginLeft: percent(call.started_ms), width: percent(call.duration_ms) }}
                />
              </span>
            </summary>
            <div className="flex flex-col gap-2 px-2.5 pb-2.5">
              <CallValues call={call} />
            </div>
          </details>
        </li>
      ))}
    </ol>
  );
}
