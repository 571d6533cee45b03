import type { Metadata } from "next";

export { McpSettingsPage as default } from "@/components/mcp/settings-page";

export const metadata: Metadata = { title: "MCP" };
