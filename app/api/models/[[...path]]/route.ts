import { route } from "@/server/host/published";

export { route as GET, route as POST };
