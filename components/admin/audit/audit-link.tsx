import { ScrollText } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { IconButton } from "@/components/ui/button";

interface AuditLinkProps {
  name: string;
  filter: { caller: string } | { key_id: string };
}

/** Leads to what one user or one key has done. */
export function AuditLink({ name, filter }: AuditLinkProps): ReactNode {
  return (
    <IconButton asChild label={`Activity of ${name}`} icon={ScrollText}>
      <Link href={`/admin/audit?${new URLSearchParams(filter)}`} prefetch={false} />
    </IconButton>
  );
}
