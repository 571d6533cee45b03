import type { Metadata } from "next";

export { ConnectionsPage as default } from "@/components/admin/connections/connections-page";

export const metadata: Metadata = { title: "Connections" };
