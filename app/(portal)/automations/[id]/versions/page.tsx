import type { Metadata } from "next";

export { VersionsPage as default } from "@/components/versions/versions-page";

export const metadata: Metadata = { title: "Versions" };
