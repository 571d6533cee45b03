"use client";
import { CircleAlert, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { describeError } from "@/components/api/client";
import { Button } from "./button";
import { cn } from "./cn";

interface EmptyStateProps {
  icon?: LucideIcon;
  title: string;
  action?: ReactNode;
  className?: string;
  children?: ReactNode;
}

export function EmptyState({
  icon: Icon,
  title,
  action,
  className,
  children,
}: EmptyStateProps): ReactNode {
  return (
    <div className={cn("flex flex-col items-center px-6 py-10 text-center", className)}>
      {Icon && <Icon className="mb-3 box-content size-4.5 rounded-lg bg-subtle p-2.5 text-muted" />}
      <p className="text-base font-medium">{title}</p>
      {children && <div className="mt-1 max-w-md wrap-anywhere text-muted">{children}</div>}
      {action && <div className="mt-4 flex flex-wrap justify-center gap-2">{action}</div>}
    </div>
  );
}

function Loading({ className }: { className?: string }): ReactNode {
  return (
    <div role="status" aria-label="Loading" className={cn("flex flex-col gap-3 p-4", className)}>
      {["w-2/5", "w-4/5", "w-3/5"].map((width) => (
        <div
          key={width}
          className={cn("h-4 rounded-sm bg-ink/6 motion-safe:animate-pulse", width)}
        />
      ))}
    </div>
  );
}

export function ErrorState({ error, onRetry }: { error: unknown; onRetry?(): unknown }): ReactNode {
  return (
    <div role="alert">
      <EmptyState
        icon={CircleAlert}
        title="This could not be loaded"
        action={onRetry && <Button onClick={() => onRetry()}>Try again</Button>}
      >
        {describeError(error)}
      </EmptyState>
    </div>
  );
}

interface QueryViewProps<Data> {
  query: { data: Data | undefined; error: Error | null; refetch(): unknown };
  /** Shown in place of a list with no items. */
  empty?: ReactNode;
  children(data: Data): ReactNode;
}

/** The loading, error and empty states of a read. A failed refresh leaves the last answer up. */
export function QueryView<Data>({ query, empty, children }: QueryViewProps<Data>): ReactNode {
  const { data, error, refetch } = query;
  if (data === undefined)
    return error ? <ErrorState error={error} onRetry={refetch} /> : <Loading />;
  if (empty && Array.isArray(data) && data.length === 0) return empty;
  return children(data);
}
