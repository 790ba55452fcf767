// What `npm run dev` watches. Development mode has this entry of its own, so that no setting can reach it.
import { exitAfter } from "@/server/cli/exit";
import { start } from "@/server/cli/start";

await exitAfter(() => start({ dev: true }));
