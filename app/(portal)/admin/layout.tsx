export { AdminOnly as default } from "@/components/admin/admin-only";
