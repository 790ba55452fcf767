/** Connectors among replicas of each role. */
import { expect, test } from "vitest";
import { eventually, startBerth } from "@/test/support/berth";
import { answerOf, caller } from "@/test/support/caller";
import { connectedAgent, programOf, startConnector, startLine } from "@/test/support/connector";
import { host } from "@/test/support/hosting";
import { gate } from "@/test/support/http-server";
import { signUp } from "@/test/support/owner";

const replicaOf = ({ settings }, more = {}) => startBerth({ ...settings, PORT: undefined, ...more });

test("web replicas run their connectors' turns and no others, for callers anywhere, through a restart", async () => {
  const first = await startBerth({ BERTH_ROLE: "web", BERTH_LEASE_SECONDS: 60 });
  const second = await replicaOf(first);
  const owner = await signUp(second.url);
  const echo = await host(owner, { kind: "module", name: "echo" });
  const agent = await connectedAgent(owner, { delegateAgentIds: [echo.agent.id] });
  const line = await startLine(first.url);
  const program = programOf({
    async *run({ delegate, parts }) {
      yield { type: "text", text: "Child: " };
      yield { type: "text", text: answerOf(await delegate({ agentId: echo.agent.id, parts })) };
    },
  });
  await startConnector(line.url, agent.token, program);

  const { id } = await caller(agent.access, second.url).start("Ahoy");
  await eventually(async () => (await agent.inspect(id)).children.length > 0);
  line.leadTo(second.url);
  await first.stop();
  await eventually(() => line.connections() > 1);
  expect((await agent.inspect(id)).children).toMatchObject([{ state: "submitted" }]);

  await replicaOf(first, { BERTH_ROLE: "worker" });
  expect(answerOf(await agent.until(id, "COMPLETED"))).toBe("Child: Ahoy");
  expect((await owner.api.listRecoveries()).items).toEqual([]);
});

test("a connector that stays away is a crash, and when it comes back it begins no once that another has run", async () => {
  const berth = await startBerth({ BERTH_LEASE_SECONDS: 2 });
  const owner = await signUp(berth.url);
  const agent = await connectedAgent(owner, {}, { onCrash: "resume" });
  const [stored, open, stopped] = [gate(), gate(), gate()];
  const ran: string[] = [];
  const code = (name: string) =>
    programOf({
      async run({ once, signal }) {
        await once("first", () => ran.push("first"));
        if (name === "lost") {
          signal.addEventListener("abort", stopped.open);
          stored.open();
          await open;
        }
        return once("second", () => (ran.push(`second by ${name}`), name));
      },
    });
  const line = await startLine(berth.url);
  await startConnector(line.url, agent.token, code("lost"));
  const { id } = await agent.start("Go");
  await stored;
  line.leadTo();
  line.silence();
  await eventually(async () => (await agent.connectors()).length === 0);
  await startConnector(berth.url, agent.token, code("other"));
  const task = await agent.until(id, "COMPLETED");

  open.open();
  line.leadTo(berth.url);
  await stopped;
  expect([answerOf(task), task.metadata.berth.recovery.decision]).toEqual(["other", "resumed"]);
  expect(ran.filter((name) => name.endsWith("lost"))).toEqual([]);
});
