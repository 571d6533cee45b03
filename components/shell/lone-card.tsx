import type { ReactNode } from "react";
import { Logo } from "./logo";

interface LoneCardProps {
  title: string;
  description?: ReactNode;
  children: ReactNode;
}

/** A page outside the shell, such as signing in. */
export function LoneCard({ title, description, children }: LoneCardProps): ReactNode {
  return (
    <main className="mx-auto flex min-h-dvh w-full max-w-md flex-col items-center gap-6 px-4 pt-[14dvh] pb-8">
      <Logo />
      <div className="flex w-full flex-col gap-5 rounded-xl border bg-surface p-6 shadow-raised sm:p-8">
        <div className="wrap-anywhere">
          <h1 className="text-xl/8 font-semibold tracking-tight">{title}</h1>
          {description && <p className="text-muted">{description}</p>}
        </div>
        {children}
      </div>
    </main>
  );
}
