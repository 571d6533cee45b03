export { ToolsPage as default } from "@/components/mcp/tools-page";
