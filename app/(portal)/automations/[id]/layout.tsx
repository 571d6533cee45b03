import type { ReactNode } from "react";
import { ScriptFrame } from "@/components/scripts/script-frame";

interface Props {
  params: Promise<{ id: string }>;
  children: ReactNode;
}

export default async function ScriptLayout({ params, children }: Props): Promise<ReactNode> {
  return <ScriptFrame id={(await params).id}>{children}</ScriptFrame>;
}
