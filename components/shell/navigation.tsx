"use client";
import Link from "next/link";
import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { useWaitingApprovals } from "@/components/approvals/use-waiting-approvals";
import { Badge } from "@/components/ui/badge";
import { APPROVALS, destinationsFor } from "./destinations";
import { useMe } from "./session";

export function Navigation({ onNavigate }: { onNavigate?(): void }): ReactNode {
  const pathname = usePathname();
  const { count, isRelevant } = useWaitingApprovals();
  return (
    <nav aria-label="Main" className="flex flex-col gap-4">
      {destinationsFor(useMe()).map(({ title, destinations }, index) => (
        <div key={index}>
          {title && <p className="px-2 pb-1 text-xs font-medium text-muted">{title}</p>}
          <ul className="flex flex-col gap-px">
            {destinations
              .filter((each) => each !== APPROVALS || isRelevant)
              .map(({ href, label, icon: Icon }) => (
                <li key={href}>
                  <Link
                    href={href}
                    prefetch={false}
                    onClick={onNavigate}
                    aria-current={`${pathname}/`.startsWith(`${href}/`) && "page"}
                    className="group flex h-10 items-center gap-2.5 rounded-md px-2 font-medium text-ink/80 hover:bg-ink/5 aria-[current=page]:bg-accent-soft aria-[current=page]:text-accent lg:h-8"
                  >
                    <Icon className="size-4 text-muted group-aria-[current=page]:text-accent" />
                    {label}
                    {href === APPROVALS.href && count && (
                      <Badge tone="warning" className="ml-auto tabular-nums">
                        {count}
                        <span className="sr-only"> waiting</span>
                      </Badge>
                    )}
                  </Link>
                </li>
              ))}
          </ul>
        </div>
      ))}
    </nav>
  );
}
