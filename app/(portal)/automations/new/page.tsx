import type { Metadata } from "next";

export { NewScriptPage as default } from "@/components/scripts/new-script-page";

export const metadata: Metadata = { title: "New script" };
