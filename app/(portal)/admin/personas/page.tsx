import type { Metadata } from "next";

export { PersonasPage as default } from "@/components/admin/personas/personas-page";

export const metadata: Metadata = { title: "Personas" };
