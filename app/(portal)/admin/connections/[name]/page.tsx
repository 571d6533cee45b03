import type { Metadata } from "next";

export { ConsolePage as default } from "@/components/admin/connections/console-page";

export const metadata: Metadata = { title: "SQL console" };
