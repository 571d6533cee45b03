import type { Metadata } from "next";

export { ToolsPage as default } from "@/components/mcp/tools-page";

export const metadata: Metadata = { title: "Tools" };
