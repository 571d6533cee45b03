import type { ReactNode } from "react";
import type { Item } from "@/components/api/client";
import { Badge } from "@/components/ui/badge";

export type Entry = Item<"GET /admin/audit">;

export function Outcome({ entry: { success } }: { entry: Entry }): ReactNode {
  if (success === null) return <Badge tone="warning">Unknown</Badge>;
  return success ? <Badge tone="success">Succeeded</Badge> : <Badge tone="danger">Failed</Badge>;
}
