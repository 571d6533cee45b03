"use client";
import type { ReactNode } from "react";
import { ErrorState } from "@/components/ui/states";

// Reloading also mends a page whose code has been replaced by an upgrade.
export default function PageError({ error }: { error: Error }): ReactNode {
  return <ErrorState error={error} onRetry={() => location.reload()} />;
}
