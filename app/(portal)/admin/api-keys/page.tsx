import type { Metadata } from "next";

export { ApiKeysPage as default } from "@/components/admin/api-keys/api-keys-page";

export const metadata: Metadata = { title: "API keys" };
