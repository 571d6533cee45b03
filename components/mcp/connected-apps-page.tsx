"use client";
import type { ReactNode } from "react";
import { Card } from "@/components/ui/card";
import { Page } from "@/components/ui/page";
import { GrantsTable } from "./grants-table";

export function ConnectedAppsPage(): ReactNode {
  return (
    <Page
      title="Connected apps"
      description="The MCP clients that you have allowed to call tools as you."
    >
      <Card flush>
        <GrantsTable scope="portal" />
      </Card>
    </Page>
  );
}
