export { EndpointPage as default } from "@/components/endpoint/endpoint-page";
