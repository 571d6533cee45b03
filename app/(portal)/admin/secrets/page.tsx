import type { Metadata } from "next";

export { SecretsPage as default } from "@/components/admin/secrets/secrets-page";

export const metadata: Metadata = { title: "Secrets" };
