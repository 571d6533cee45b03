import type { Metadata } from "next";

export { AlertsPage as default } from "@/components/admin/alerts/alerts-page";

export const metadata: Metadata = { title: "Alerts" };
