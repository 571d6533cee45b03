export { GET, HEAD, POST, PUT, PATCH, DELETE, OPTIONS } from "@/lib/host/server/route-handlers";
