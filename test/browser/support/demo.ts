/** A workspace with a little of everything in it, made through the public routes. */
import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "@/test/support/berth";
import { caller, userMessage } from "@/test/support/caller";
import { startMcpServer } from "@/test/support/mcp-server";
import { startModelServer, type ModelReply } from "@/test/support/model-server";
import type { Owner } from "@/test/support/owner";
import { startReceiver } from "@/test/support/receiver";

const answer = `Order 7 arrived damaged, so it qualifies for a **full refund**.

- **$48.00** is on its way back to the card that paid.
- It should show within three working days, and there is no need to return the item.`;

const contract = "The Supplier shall deliver by 1 March, and pay a penalty of 5% for each day of delay.";

async function* slowly(text: string) {
  for (const word of text.split(/(?<= )/)) {
    await sleep(15);
    yield word;
  }
}

/** The support agent's model, which goes by a word in the last thing that it was told. */
async function script({ lastText }): Promise<ModelReply> {
  const calling = (name: string, input: object) => ({
    toolCalls: [{ name, input, id: name }],
    usage: { input: 640, output: 28 },
  });
  await sleep(150);
  if (/damaged/.test(lastText)) return calling("orders_find", {});
  if (/Order 7|goodwill/.test(lastText)) return calling("transfer", { amount: 48 });
  if (/parcel/.test(lastText)) return calling("ask_caller", { question: "What is the order number?" });
  if (/supplier/i.test(lastText) && lastText.length < 80)
    return calling("agent_contract_review", { message: contract });
  if (/invoice/.test(lastText)) return { status: 401, error: "Incorrect API key provided" };
  if (/every ticket/.test(lastText))
    return { text: ["Reading the tickets. So far: ", new Promise(() => {})] };
  return { text: slowly(answer), usage: { input: 812, output: 64 } };
}

export async function fillWorkspace(owner: Owner) {
  const { api } = owner;
  const [model, tools, receiver] = await Promise.all([
    startModelServer(script),
    startMcpServer(),
    startReceiver(() => (receiver.requests.length === 1 ? 503 : 204)),
  ]);
  await api.renameWorkspace({ body: { name: "Harbour Goods" } });
  await api.createInvitation({ body: { role: "viewer", email: "finance@example.test" } });
  const provider = await api.createProvider({
    body: { name: "Local model", kind: "openai-compatible", baseUrl: model.baseUrl },
  });
  const server = await api.createMcpServer({ body: { name: "Back office", url: tools.url } });

  const review = await owner.createAgent({
    name: "Contract review",
    description: "Finds missing and risky clauses in a contract.",
    runtime: { kind: "module", name: "contract-review" },
    priceMicroUsd: { perTask: 50_000 },
  });
  const runtime = {
    kind: "model" as const,
    providerId: provider.id,
    model: "scripted",
    instructions: "You answer customers of a shop.\nBe brief.",
    delegateAgentIds: [review.id],
    tools: [
      { serverId: server.id, name: "orders.find" },
      { serverId: server.id, name: "transfer", needsApproval: true },
    ],
  };
  const spec = {
    name: "Support",
    description: "Answers customers, looks up orders and makes refunds.",
    skills: [
      { id: "refunds", name: "Refunds", description: "Checks an order and pays it back.", tags: ["orders"] },
    ],
    priceMicroUsd: { perTask: 10_000, perMillionInputTokens: 3e6, perMillionOutputTokens: 15e6 },
  };
  const support = await owner.createAgent({ ...spec, runtime });
  const instructions = `${runtime.instructions}\nLook the order up before you refund it.`;
  await api.updateAgent({
    params: { id: support.id },
    body: { ...spec, runtime: { ...runtime, instructions } },
  });
  await api.publishAgent({ params: { id: support.id }, body: { slug: `support-${support.id.slice(-6)}` } });

  const old = await owner.issueKey(support.id, { name: "Staging" });
  await api.revokeKey({ params: { id: old.id } });
  const key = await owner.issueKey(support.id, { name: "Web shop", budgetMicroUsd: 1_000_000 });
  await api.setInspector({ params: { id: key.id }, body: { minutes: 60 } });
  const shop = caller(key);
  const legal = caller(await owner.issueKey(review.id, { name: "Legal assistant" }));
  const awaitedCall = (id: string) =>
    eventually(async () => (await api.getTask({ params: { id } })).awaitedCall);

  await fetch(key.cardUrl, { headers: { "a2a-version": "1.0" } });
  const question = await shop.send("Where is my parcel?");
  const { contextId } = question;
  const refund = await shop.start("My teapot arrived damaged. Can I have my money back?", { contextId });
  const { callId } = await awaitedCall(refund.id);
  await api.decideApproval({ params: { id: refund.id }, body: { callId, approved: true } });
  await eventually(async () => (await shop.getTask(refund.id)).status.state === "TASK_STATE_COMPLETED");

  const delegated = await shop.send("Is the new supplier's contract safe to sign?");
  const failed = await shop.send("Please send the invoice for March again");
  const file = { raw: btoa(contract), filename: "supply-agreement.txt", mediaType: "text/plain" };
  const { task: reviewed } = await legal.call("SendMessage", {
    message: userMessage("", { parts: [{ text: "Review the supply agreement" }, file] }),
    configuration: { taskPushNotificationConfig: { url: `${receiver.url}/hooks/berth` } },
  });
  await awaitedCall((await shop.start("Send a goodwill payment for the late delivery")).id);
  const running = await shop.start("Sum up every ticket from this week");
  await shop.rpc("SendMessage", { message: userMessage("Hello") }, { "a2a-version": undefined });

  return { support, review, key, shop, tasks: { question, refund, delegated, failed, reviewed, running } };
}

export type Demo = Awaited<ReturnType<typeof fillWorkspace>>;

export const agentPaths = (id: string) =>
  ["", "/edit", "/playground", "/tests", "/versions", "/inspector"].map((tab) => `/agents/${id}${tab}`);

export const workspacePaths = [
  ...["/agents", "/agents/new", "/tasks", "/approvals", "/customers"],
  ...["", "/ledger", "/storage", "/recoveries", "/webhooks"].map((tab) => `/usage${tab}`),
  ...["", "/connections", "/tokens", "/audit", "/account", "/signing-keys"].map((tab) => `/settings${tab}`),
];
