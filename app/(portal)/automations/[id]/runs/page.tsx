export { RunsPage as default } from "@/components/runs/runs-page";
