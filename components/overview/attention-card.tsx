"use client";
import { ChevronRight, CircleAlert, Info, TriangleAlert } from "lucide-react";
import Link from "next/link";
import { type ReactNode, useState } from "react";
import type { Item } from "@/components/api/client";
import { useApiQuery } from "@/components/api/hooks";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { cn } from "@/components/ui/cn";
import { QueryView } from "@/components/ui/states";
import { Time } from "@/components/ui/time";
import { withLabelsOnly } from "@/lib/kernel/base/field-labels";

type Concern = Item<"GET /portal/attention">;

const SHOWN_AT_FIRST = 5;

const SEVERITIES = {
  error: { Icon: CircleAlert, color: "text-danger" },
  warning: { Icon: TriangleAlert, color: "text-warning" },
  info: { Icon: Info, color: "text-info" },
};

/** Takes no room while all is well. */
export function AttentionCard(): ReactNode {
  const attention = useApiQuery("GET /portal/attention", {}, { refetchInterval: 30_000 });
  const [showAll, setShowAll] = useState(false);
  if (attention.isPending || attention.data?.items.length === 0) return null;
  return (
    <Card flush title="Needs attention">
      <QueryView query={attention}>
        {({ items }) => (
          <ul className="divide-y">
            {(showAll ? items : items.slice(0, SHOWN_AT_FIRST)).map((concern, index) => (
              <ConcernRow key={index} concern={concern} />
            ))}
            {!showAll && items.length > SHOWN_AT_FIRST && (
              <li className="p-2 text-center">
                <Button variant="ghost" size="sm" onClick={() => setShowAll(true)}>
                  Show all {items.length}
                </Button>
              </li>
            )}
          </ul>
        )}
      </QueryView>
    </Card>
  );
}

function ConcernRow({ concern }: { concern: Concern }): ReactNode {
  const { Icon, color } = SEVERITIES[concern.severity];
  return (
    <li>
      <Link
        href={concern.page}
        prefetch={false}
        className="flex items-center gap-3 px-4 py-2.5 -outline-offset-2 hover:bg-subtle/60"
      >
        <Icon
          role="img"
          aria-label={concern.severity}
          className={cn("mt-0.5 size-4 shrink-0 self-start", color)}
        />
        <span className="min-w-0 flex-1 wrap-anywhere">
          <span className="block font-medium">{concern.title}</span>
          <span className="line-clamp-2 text-xs text-muted">{withLabelsOnly(concern.detail)}</span>
        </span>
        <span className="text-xs text-muted">{concern.at && <Time value={concern.at} />}</span>
        <ChevronRight className="size-4 shrink-0 text-muted" />
      </Link>
    </li>
  );
}
