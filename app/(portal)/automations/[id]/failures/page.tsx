import type { Metadata } from "next";

export { FailuresPage as default } from "@/components/failures/failures-page";

export const metadata: Metadata = { title: "Failures" };
