import { afterEach, beforeAll, expect } from "vitest";
import type { TestSettings } from "@/test/support/berth";
import { startDashboard, type Dashboard } from "./browser";

/** One Berth and one browser for a test file. A test fails if any of its pages misbehaved. */
export function useDashboard(settings: TestSettings = {}): Dashboard {
  const dashboard = {} as Dashboard;
  beforeAll(async () => void Object.assign(dashboard, await startDashboard(settings)));
  afterEach(async () => expect(await dashboard.closePages()).toEqual([]));
  return dashboard;
}

/** Like `expect`, but tries again until it holds. */
export const soon = <Value>(read: () => Value) => expect.poll(read, { timeout: 45_000 });
