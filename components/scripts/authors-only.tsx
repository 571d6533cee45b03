"use client";
import { Lock } from "lucide-react";
import type { ReactNode } from "react";
import { useMe } from "@/components/shell/session";
import { EmptyState } from "@/components/ui/states";

export function AuthorsOnly({ children }: { children: ReactNode }): ReactNode {
  if (useMe().can_manage_scripts) return children;
  return (
    <EmptyState icon={Lock} title="Your roles do not include writing scripts" className="mt-16">
      An administrator can give you the author role.
    </EmptyState>
  );
}
