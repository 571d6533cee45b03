"use client";
import Link from "next/link";
import type { ReactNode } from "react";
import { useScript } from "@/components/scripts/script-context";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/card";
import { CancelButton, Dialog } from "@/components/ui/dialog";
import { formatCount, humanize, plural } from "@/components/ui/format";
import { Notice } from "@/components/ui/notice";
import { Time } from "@/components/ui/time";
import type {
  ComparedRequest,
  Comparison,
  Difference,
} from "@/lib/triggers/endpoints/history/schemas";
import { describeCaller, requestLine } from "./request-labels";

/** The requests that this edit, and no earlier one, changes or leaves without an answer. */
export function newlyAffected({ items }: Comparison): ComparedRequest[] {
  return items.filter((item) => item.replayed && !item.already_changed);
}

function placeOf({ kind, path }: Pick<Difference, "kind" | "path">): string {
  return path ? `${humanize(kind)}: ${path}` : humanize(kind);
}

interface ComparisonDialogProps {
  comparison: Comparison;
  /** Given when a save is waiting for the person's word. */
  onSave?(): void;
  onClose(): void;
}

export function ComparisonDialog({
  comparison,
  onSave,
  onClose,
}: ComparisonDialogProps): ReactNode {
  const { same, items, groups, sampled } = comparison;
  const total = same + items.length;
  const affected = newlyAffected(comparison);
  const changed = affected.filter(({ outcome }) => outcome === "different");
  const unanswered = items.filter((item) => item.outcome === "unanswered" && !item.already_changed);
  const earlier = items.filter((item) => item.already_changed);
  const doubt =
    unanswered.length > 0 ? `, and ${formatCount(unanswered.length)} could not be checked` : "";
  const title = `${formatCount(changed.length)} of ${plural(total, "recent request")} would change${doubt}`;
  return (
    <Dialog
      size="lg"
      title={total === 0 ? "There are no requests to check against yet" : title}
      description="Each request is replayed from its recorded calls. Nothing is read or written live."
      onClose={onClose}
    >
      {sampled && <Notice>Under load, only a sample of the requests was kept.</Notice>}
      {groups.length > 0 && (
        <ul aria-label="Kinds of difference" className="flex flex-wrap gap-1.5">
          {groups.map((group) => (
            <li key={placeOf(group)}>
              <Badge mono tone="warning">
                {placeOf(group)} × {formatCount(group.count)}
              </Badge>
            </li>
          ))}
        </ul>
      )}
      <Requests title="Would change" items={changed} />
      <Requests title="Could not be checked" items={unanswered} />
      <Requests title="Already changed by an earlier save" items={earlier} />
      <div className="sticky -bottom-5 -m-5 mt-0 flex flex-wrap justify-end gap-2 border-t bg-surface px-5 py-3">
        <CancelButton>Keep editing</CancelButton>
        {onSave && (
          <Button variant="primary" onClick={onSave}>
            Save anyway
          </Button>
        )}
      </div>
    </Dialog>
  );
}

function Requests({ title, items }: { title: string; items: ComparedRequest[] }): ReactNode {
  const { id } = useScript();
  if (items.length === 0) return null;
  return (
    <Section title={title}>
      <ul aria-label={title} className="divide-y rounded-md border text-xs">
        {items.map((item) => (
          <li key={item.request_id} className="flex flex-col gap-1.5 p-3 wrap-anywhere">
            <div className="flex flex-wrap gap-x-3">
              <Link
                href={`/automations/${id}/requests?request=${item.request_id}`}
                prefetch={false}
                className="link mr-auto font-mono"
              >
                {requestLine(item)}
              </Link>
              <span className="text-muted">{describeCaller(item)}</span>
              <Time exact value={item.occurred_at} />
            </div>
            {item.differences.map((difference, index) => (
              <DifferenceLine key={index} {...difference} />
            ))}
            {item.reason && <p className="whitespace-pre-wrap text-muted">{item.reason}</p>}
          </li>
        ))}
      </ul>
    </Section>
  );
}

function DifferenceLine({ before, after, ...place }: Difference): ReactNode {
  const shown = (value: unknown): string =>
    value === undefined ? "nothing" : JSON.stringify(value);
  return (
    <p className="font-mono">
      <span className="text-muted">{placeOf(place)}</span>{" "}
      <del className="text-danger">{shown(before)}</del> →{" "}
      <ins className="text-success no-underline">{shown(after)}</ins>
    </p>
  );
}
