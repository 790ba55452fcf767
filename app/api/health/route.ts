export { route as GET } from "@/server/host/published";
