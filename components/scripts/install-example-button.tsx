"use client";
import { PackagePlus } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { useInstallTemplate } from "./use-install-template";

export function InstallExampleButton(): ReactNode {
  const install = useInstallTemplate({ toastErrors: true });
  return (
    <Button
      icon={PackagePlus}
      loading={install.isPending}
      onClick={() => install.mutate({ template: "orders" })}
    >
      Install the example
    </Button>
  );
}
