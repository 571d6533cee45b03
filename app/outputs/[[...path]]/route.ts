export { GET, HEAD, POST, PUT, PATCH, DELETE, OPTIONS } from "@/lib/server/route-handlers";
