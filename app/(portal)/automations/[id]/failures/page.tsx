export { FailuresPage as default } from "@/components/failures/failures-page";
