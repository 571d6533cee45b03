"use client";
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { type Column, Table } from "@/components/ui/table";
import {
  routeName,
  type RouteSettings,
  SCHEMA_FIELDS,
} from "@/lib/triggers/endpoints/route-settings";

const COLUMNS: Column<RouteSettings>[] = [
  {
    header: "Route",
    cell: ({ method, path }) => (
      <span className="flex items-center gap-2">
        <Badge mono tone="info">
          {method}
        </Badge>
        <code className="wrap-anywhere">{path || "/"}</code>
      </span>
    ),
  },
  { header: "Function", cell: (route) => <code>{route.function}</code> },
  {
    header: "Schemas",
    hideBelow: "sm",
    cell: (route) =>
      SCHEMA_FIELDS.filter((field) => route[field])
        .map((field) => field.replace("_schema", ""))
        .join(", ") || "None",
  },
  {
    header: "Roles",
    hideBelow: "md",
    cell: ({ allowed_roles }) => allowed_roles?.join(", ") || "As the binding",
  },
];

export function RoutesCard({ routes }: { routes: RouteSettings[] }): ReactNode {
  const document = (
    <a href="/api/v1/portal/endpoints/openapi.json" target="_blank" className="link">
      OpenAPI document
    </a>
  );
  return (
    <Card flush title="Routes" actions={document}>
      <Table label="Routes" columns={COLUMNS} rows={routes} rowKey={routeName} />
    </Card>
  );
}
