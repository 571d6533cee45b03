import type { Metadata } from "next";
import type { ReactNode } from "react";
import { Workbench } from "@/components/workbench/workbench";

export const metadata: Metadata = { title: "Editor" };

export default function EditorPage(): ReactNode {
  return <Workbench />;
}
