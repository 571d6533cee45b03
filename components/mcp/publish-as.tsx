"use client";
import { FileText, MessageSquareText } from "lucide-react";
import type { ReactNode } from "react";
import { Menu, MenuItem } from "@/components/ui/menu";

/** Offers the ways to publish a function other than as a tool. */
export function PublishAs(props: {
  trigger: ReactNode;
  onPick(kind: "resource" | "prompt"): void;
}): ReactNode {
  return (
    <Menu trigger={props.trigger}>
      <MenuItem icon={FileText} onSelect={() => props.onPick("resource")}>
        Publish as a resource
      </MenuItem>
      <MenuItem icon={MessageSquareText} onSelect={() => props.onPick("prompt")}>
        Publish as a prompt
      </MenuItem>
    </Menu>
  );
}
