"use client";
import { ShieldAlert } from "lucide-react";
import type { ReactNode } from "react";
import { useMe } from "@/components/shell/session";
import { Card } from "@/components/ui/card";
import { Page } from "@/components/ui/page";
import { EmptyState } from "@/components/ui/states";

/** A courtesy to someone who followed a link: it is the API that refuses them. */
export function AdminOnly({ children }: { children: ReactNode }): ReactNode {
  if (useMe().isAdmin) return children;
  return (
    <Page title="Admin">
      <Card flush>
        <EmptyState icon={ShieldAlert} title="This page is for administrators">
          Ask one of them to make the change, or to give you the admin role.
        </EmptyState>
      </Card>
    </Page>
  );
}
