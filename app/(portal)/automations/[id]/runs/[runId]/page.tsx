import type { Metadata } from "next";

export { RunPage as default } from "@/components/runs/run-page";

export const metadata: Metadata = { title: "Run" };
