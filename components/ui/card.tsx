import { type ReactNode, useId } from "react";
import { cn } from "./cn";

interface CardProps {
  title?: string;
  description?: ReactNode;
  actions?: ReactNode;
  /** No padding, for a table or a list. */
  flush?: boolean;
  className?: string;
  children: ReactNode;
}

export function Card({
  title,
  description,
  actions,
  flush,
  className,
  children,
}: CardProps): ReactNode {
  const titleId = useId();
  return (
    <section
      aria-labelledby={title && titleId}
      className={cn("min-w-0 overflow-clip rounded-lg border bg-surface shadow-raised", className)}
    >
      {title && (
        <div className="flex min-h-12 flex-wrap items-center gap-x-4 gap-y-2 border-b px-4 py-2.5">
          <div className={cn("min-w-0 grow", description && "basis-40")}>
            <h2 id={titleId} className="text-base font-semibold wrap-anywhere">
              {title}
            </h2>
            {description && <p className="text-xs text-muted">{description}</p>}
          </div>
          {actions && <div className="flex flex-wrap items-center gap-2">{actions}</div>}
        </div>
      )}
      <div className={cn(!flush && "flex flex-col gap-4 p-4")}>{children}</div>
    </section>
  );
}

/** Labelled values, one to a line. One that is `null`, `undefined` or `false` is left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  const given = Object.entries(facts).filter(([, value]) => value != null && value !== false);
  return (
    <dl className="grid grid-cols-[auto_minmax(0,1fr)] gap-x-6 gap-y-1.5">
      {given.map(([label, value]) => (
        <div key={label} className="contents">
          <dt className="text-muted">{label}</dt>
          <dd className="wrap-anywhere">{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** A titled part of a sheet or a panel. */
export function Section(props: {
  title: string;
  actions?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <div role="group" aria-label={props.title} className="flex min-w-0 flex-col gap-1.5">
      <div className="flex items-center justify-between gap-2">
        <h3 className="text-xs font-semibold text-muted">{props.title}</h3>
        {props.actions}
      </div>
      {props.children}
    </div>
  );
}
