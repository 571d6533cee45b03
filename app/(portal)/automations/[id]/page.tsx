import type { ReactNode } from "react";
import { Workbench } from "@/components/workbench/workbench";

export default function EditorPage(): ReactNode {
  return <Workbench />;
}
