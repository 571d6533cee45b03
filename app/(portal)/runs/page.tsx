import type { Metadata } from "next";

export { AllRunsPage as default } from "@/components/runs/all-runs-page";

export const metadata: Metadata = { title: "Runs" };
