"use client";
import Link from "next/link";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { useScript } from "./script-context";

/** The way on from a tab that has nothing to show until the source defines a function. */
export function OpenEditorButton(): ReactNode {
  return (
    <Button asChild>
      <Link href={`/automations/${useScript().id}`}>Open the editor</Link>
    </Button>
  );
}
