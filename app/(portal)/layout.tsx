import type { ReactNode } from "react";
import { RequireSession } from "@/components/shell/session";
import { Shell } from "@/components/shell/shell";

export default function PortalLayout({ children }: { children: ReactNode }): ReactNode {
  return (
    <RequireSession>
      <Shell>{children}</Shell>
    </RequireSession>
  );
}
