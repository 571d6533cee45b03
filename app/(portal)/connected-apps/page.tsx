import type { Metadata } from "next";

export { ConnectedAppsPage as default } from "@/components/mcp/connected-apps-page";

export const metadata: Metadata = { title: "Connected apps" };
