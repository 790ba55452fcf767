export { route as GET, route as POST } from "@/server/host/published";
