import type { Metadata } from "next";

export { ScriptList as default } from "@/components/scripts/script-list";

export const metadata: Metadata = { title: "Automations" };
