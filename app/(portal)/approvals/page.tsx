import type { Metadata } from "next";

export { ApprovalsPage as default } from "@/components/approvals/approvals-page";

export const metadata: Metadata = { title: "Approvals" };
