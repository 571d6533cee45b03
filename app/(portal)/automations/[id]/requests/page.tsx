export { RequestsPage as default } from "@/components/history/requests-page";
