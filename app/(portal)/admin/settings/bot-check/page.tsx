import type { Metadata } from "next";

export { BotCheckPage as default } from "@/components/admin/bot-check/bot-check-page";

export const metadata: Metadata = { title: "Bot check" };
