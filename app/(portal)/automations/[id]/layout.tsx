import type { Metadata } from "next";
import type { ReactNode } from "react";
import { ScriptFrame } from "@/components/scripts/script-frame";

// The title is the script's name, which only the browser knows.
export const metadata: Metadata = { title: null };

interface Props {
  params: Promise<{ id: string }>;
  children: ReactNode;
}

export default async function ScriptLayout({ params, children }: Props): Promise<ReactNode> {
  return <ScriptFrame id={(await params).id}>{children}</ScriptFrame>;
}
