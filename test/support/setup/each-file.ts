import { afterAll, beforeEach } from "vitest";
import { cleanUp, cleanUpFromHere } from "../cleanup";

// A Berth that is left running polls its database until the file ends.
beforeEach(cleanUpFromHere);
afterAll(cleanUp);
