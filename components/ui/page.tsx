import type { ReactNode } from "react";
import { cn } from "./cn";

/** The column that a page's cards sit in. */
export function PageBody(props: { narrow?: boolean; children: ReactNode }): ReactNode {
  return (
    <div
      className={cn(
        "mx-auto flex w-full max-w-[90rem] flex-col gap-4 px-4 py-5 md:px-8 md:py-6",
        props.narrow && "*:max-w-4xl",
      )}
    >
      {props.children}
    </div>
  );
}

interface PageProps {
  title: string;
  description?: ReactNode;
  actions?: ReactNode;
  /** For a page that is one form. */
  narrow?: boolean;
  children: ReactNode;
}

/** A page with its heading. The document's title is the `metadata` of its page.tsx. */
export function Page({ title, description, actions, narrow, children }: PageProps): ReactNode {
  return (
    <PageBody narrow={narrow}>
      <div className="mb-1 flex flex-wrap items-start gap-x-6 gap-y-3">
        <div className={cn("min-w-0 grow", description && "basis-64")}>
          <h1 className="text-xl/8 font-semibold tracking-tight">{title}</h1>
          {description && <p className="max-w-3xl text-muted">{description}</p>}
        </div>
        {actions && <div className="flex flex-wrap items-center gap-2">{actions}</div>}
      </div>
      {children}
    </PageBody>
  );
}
