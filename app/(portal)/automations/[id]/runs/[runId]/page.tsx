export { RunPage as default } from "@/components/runs/run-page";
