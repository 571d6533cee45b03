import type { Metadata } from "next";

export { ConsentPage as default } from "@/components/mcp/consent-page";

export const metadata: Metadata = { title: "Connect an app" };
