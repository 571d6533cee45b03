"use client";
import { ShieldCheck, ShieldOff } from "lucide-react";
import type { ReactNode } from "react";
import { useApiQuery } from "@/components/api/hooks";
import { Card } from "@/components/ui/card";
import { cn } from "@/components/ui/cn";
import { QueryView } from "@/components/ui/states";

/** For administrators. */
export function WallsCard(): ReactNode {
  const sandbox = useApiQuery("GET /admin/sandbox", {});
  return (
    <Card title="Walls around scripts">
      <QueryView query={sandbox}>
        {({ walls }) => (
          <ul className="grid gap-x-8 gap-y-4 md:grid-cols-3">
            {walls.map(({ name, title, up, detail }) => {
              const Icon = up ? ShieldCheck : ShieldOff;
              return (
                <li key={name} className="flex gap-3">
                  <Icon
                    className={cn("mt-0.5 size-4 shrink-0", up ? "text-success" : "text-warning")}
                  />
                  <div className="min-w-0 wrap-anywhere">
                    <p className="font-medium">
                      {title}: {up ? "on" : "not available"}
                    </p>
                    <p className="text-xs text-muted">{detail}</p>
                  </div>
                </li>
              );
            })}
          </ul>
        )}
      </QueryView>
    </Card>
  );
}
