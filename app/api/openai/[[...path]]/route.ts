import { route } from "@/server/host/published";

export { route as GET, route as POST, route as PUT, route as PATCH, route as DELETE, route as OPTIONS };
