import type { Metadata } from "next";

export { AuditPage as default } from "@/components/admin/audit/audit-page";

export const metadata: Metadata = { title: "Audit" };
