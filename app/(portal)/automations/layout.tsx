export { AuthorsOnly as default } from "@/components/scripts/authors-only";
