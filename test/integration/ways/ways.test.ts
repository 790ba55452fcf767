import { describe, expect, test } from "vitest";
import { vias } from "@/lib/via";
import { startBerth } from "@/test/support/berth";
import { protocolSettings, scriptedAgent } from "@/test/support/protocol/scripted";
import { exchanges, rules } from "./behaviour";
import { drivers } from "./driver";

const berth = await startBerth({ ...(await protocolSettings()), BERTH_GRPC_PORT: 0 });
const scripted = await scriptedAgent(berth.url);

test("every way in has a driver, but the test cases that owners run", () => {
  expect(new Set([...drivers.map(({ via }) => via), "test"])).toEqual(new Set(vias));
});

describe.each(drivers)("by $name", (driver) => {
  exchanges(driver, () => scripted);
  rules(driver, () => scripted);
});
