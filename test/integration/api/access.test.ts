/** Walks the table of routes. The lists here are written by hand on purpose, so that they check the table. */
import { randomUUID } from "node:crypto";
import { beforeAll, describe, expect, test } from "vitest";
import { createClient } from "@/lib/api-client";
import { routes } from "@/lib/contracts/routes";
import { proveIdentity } from "@/server/accounts/identities";
import { createResetLink } from "@/server/accounts/password-reset";
import { eventually, startBerth } from "@/test/support/berth";
import { caller, userMessage } from "@/test/support/caller";
import { startMcpServer } from "@/test/support/mcp-server";
import { startModelServer } from "@/test/support/model-server";
import { newEmail, password, signUp } from "@/test/support/owner";
import { startReceiver } from "@/test/support/receiver";
import { signedIn } from "@/test/support/session";

/** In the name of everything in the workspace that is walked. */
const mark = "Zanzibar";
const name = `${mark} thing`;
const spec = { name: "Walker", description: "", runtime: { kind: "module", name: "echo" } };

let berth, owner, member, viewer, outsider, things;

/** For each route: the least who may call it, and a valid call of it on the walked workspace's things. */
const walk = {
  getInstance: ["anyone"],
  getOpenApi: ["anyone"],
  getFileSchema: ["anyone"],
  signUp: ["anyone", () => ({ body: { email: newEmail(), password } })],
  previewInvitation: ["anyone", (t) => ({ body: { token: t.invitation.token } })],
  previewPasswordReset: ["anyone", (t) => ({ body: { token: t.resetToken } })],
  resetPassword: ["anyone", (t) => ({ body: { token: t.resetToken, newPassword: password } })],
  getMe: ["account"],
  listSessions: ["account"],
  endSession: ["account", (t) => ({ params: t.viewersSession })],
  endOtherSessions: ["account"],
  connectIdentity: ["account", (t) => ({ body: { proof: t.viewersProof } })],
  disconnectIdentity: ["account", () => ({ params: { provider: "github" } })],
  locate: ["account", (t) => ({ params: t.task })],
  changePassword: ["account", () => ({ body: { currentPassword: password, newPassword: password } })],
  switchWorkspace: ["account", () => ({ body: { workspaceId: owner.workspaceId } })],
  createToken: ["account", () => ({ body: { name: "Walker", workspaceId: owner.workspaceId } })],
  createWorkspace: ["account", () => ({ body: { name: "Walker" } })],
  acceptInvitation: ["account", (t) => ({ body: { token: t.invitationElsewhere.token } })],

  listSigningKeys: ["admin"],
  rotateSigningKeys: ["admin"],
  setRootAgent: ["admin", () => ({ body: { slug: null } })],

  listTokens: ["viewer"],
  deleteToken: ["viewer", (t) => ({ params: t.viewersToken })],
  listMembers: ["viewer"],
  listProviders: ["viewer"],
  getProvider: ["viewer", (t) => ({ params: t.provider })],
  getModelPrice: ["viewer", (t) => ({ params: t.provider, query: { model: "m" } })],
  listMcpServers: ["viewer"],
  listAgents: ["viewer"],
  getAgent: ["viewer", (t) => ({ params: t.agent })],
  listAgentVersions: ["viewer", (t) => ({ params: t.agent })],
  getDraft: ["viewer", (t) => ({ params: t.careful })],
  listCases: ["viewer", (t) => ({ params: t.agent })],
  getCase: ["viewer", (t) => ({ params: t.testCase })],
  listTestRuns: ["viewer", (t) => ({ params: t.agent })],
  getTestRun: ["viewer", (t) => ({ params: t.testRun })],
  exportWorkspace: ["viewer"],
  listConnectors: ["viewer", (t) => ({ params: t.agent })],
  listConnectorTokens: ["viewer", (t) => ({ params: t.agent })],
  previewCard: ["viewer", () => ({ body: spec })],
  listModules: ["viewer"],
  listKeys: ["viewer", (t) => ({ query: { agentId: t.agent.id } })],
  listAgentKeys: ["viewer", (t) => ({ params: t.agent })],
  getKey: ["viewer", (t) => ({ params: t.key })],
  getKeyCard: ["viewer", (t) => ({ params: t.key })],
  listExchanges: ["viewer", (t) => ({ params: t.key })],
  listCustomers: ["viewer"],
  getCustomer: ["viewer", (t) => ({ params: t.customer })],
  getStatement: ["viewer", (t) => ({ params: t.customer })],
  exportStatement: ["viewer", (t) => ({ params: t.customer })],
  listTriggers: ["viewer", (t) => ({ params: t.agent })],
  getTrigger: ["viewer", (t) => ({ params: t.trigger })],
  listTriggerRuns: ["viewer", (t) => ({ params: t.trigger })],
  listTasks: ["viewer", (t) => ({ query: { q: t.task.id } })],
  getTask: ["viewer", (t) => ({ params: t.task })],
  getTimeline: ["viewer", (t) => ({ params: t.task })],
  downloadFile: ["viewer", (t) => ({ params: { id: t.task.id, fileId: t.file.id } })],
  listApprovals: ["viewer"],
  watchTasks: ["viewer"],
  getStorage: ["viewer"],
  getUsage: ["viewer", (t) => ({ query: { keyId: t.key.id } })],
  listDeleted: ["viewer"],
  listLedger: ["viewer", (t) => ({ query: { taskId: t.task.id } })],
  exportLedger: ["viewer", (t) => ({ query: { keyId: t.key.id } })],
  listRecoveries: ["viewer", (t) => ({ query: { taskId: t.task.id } })],
  listDeliveries: ["viewer", (t) => ({ query: { taskId: t.task.id } })],
  getDelivery: ["viewer", (t) => ({ params: t.delivery })],
  getDeliveryBody: ["viewer", (t) => ({ params: t.delivery })],
  listRaisedAlerts: ["viewer"],
  getAlertSettings: ["viewer"],
  leaveWorkspace: ["viewer"],

  createProvider: ["member", () => ({ body: { name: "Walker", kind: "openai" } })],
  updateProvider: ["member", (t) => ({ params: t.provider, body: { name } })],
  testProvider: ["member", (t) => ({ params: t.provider })],
  createMcpServer: ["member", () => ({ body: { name: "Walker", url: berth.url } })],
  updateMcpServer: ["member", (t) => ({ params: t.mcpServer, body: { name } })],
  testMcpServer: ["member", (t) => ({ params: t.mcpServer })],
  inspectRemote: ["member", (t) => ({ body: { url: `${berth.url}/nobody`, agentId: t.agent.id } })],
  decideApproval: [
    "member",
    (t) => ({ params: t.waiting[0].task, body: { ...t.waiting[0].call, approved: false } }),
  ],
  cancelTask: ["member", (t) => ({ params: t.waiting[1].task })],
  cancelTasks: ["member", (t) => ({ body: { ids: [t.waiting[1].task.id] } })],
  createAlertDestination: ["member", () => ({ body: { url: berth.url, events: ["agent.offline"] } })],
  listAlertDestinations: ["member"],
  updateAlertDestination: ["member", (t) => ({ params: t.destination, body: {} })],
  rotateAlertDestination: ["member", (t) => ({ params: t.destination })],
  testAlertDestination: ["member", (t) => ({ params: t.destination })],
  deleteAlertDestination: ["member", (t) => ({ params: t.destination })],
  dismissAlert: ["member", (t) => ({ params: t.alert })],
  updateAlertSettings: ["member", () => ({ body: { thresholdPercent: 90 } })],
  redeliver: ["member", (t) => ({ params: t.delivery })],
  eraseTask: ["member", (t) => ({ params: t.waiting[0].task })],
  eraseContext: ["member", (t) => ({ params: t.waiting[1].task })],
  createAgent: ["member", () => ({ body: spec })],
  updateAgent: ["member", (t) => ({ params: t.careful, body: spec })],
  promoteDraft: ["member", (t) => ({ params: t.careful, body: {} })],
  saveDraft: ["member", (t) => ({ params: t.careful, body: spec })],
  discardDraft: ["member", (t) => ({ params: t.careful })],
  applyFile: ["member", () => ({ body: { file: { agents: { applied: spec } } } })],
  createCase: ["member", (t) => ({ params: t.agent, body: { name: "Walker", message: "Hi" } })],
  saveTaskAsCase: ["member", (t) => ({ params: t.task, body: {} })],
  updateCase: ["member", (t) => ({ params: t.testCase, body: { name, message: "Hi" } })],
  startTestRun: ["member", (t) => ({ params: t.agent, body: {} })],
  cancelTestRun: ["member", (t) => ({ params: t.testRun })],
  deleteCase: ["member", (t) => ({ params: t.testCase })],
  createTrigger: ["member", (t) => ({ params: t.agent, body: { name, kind: "webhook" } })],
  updateTrigger: ["member", (t) => ({ params: t.trigger, body: { enabled: false } })],
  rotateTrigger: ["member", (t) => ({ params: t.trigger })],
  runTrigger: ["member", (t) => ({ params: t.trigger })],
  deleteTrigger: ["member", (t) => ({ params: t.trigger })],
  rollBackAgent: ["member", (t) => ({ params: t.agent, body: { version: 1 } })],
  pauseAgent: ["member", (t) => ({ params: t.agent })],
  resumeAgent: ["member", (t) => ({ params: t.agent })],
  publishAgent: ["member", (t) => ({ params: t.agent, body: { slug: "walked" } })],
  createConnectorToken: ["member", (t) => ({ params: t.agent, body: { name } })],
  revokeConnectorToken: ["member", (t) => ({ params: t.connectorToken })],
  openPlayground: ["member", (t) => ({ params: t.agent })],
  issueKey: ["member", (t) => ({ params: t.agent, body: { name } })],
  updateKey: ["member", (t) => ({ params: t.key, body: { budgetMicroUsd: 1000 } })],
  rotateKey: ["member", (t) => ({ params: t.key })],
  createChatLink: ["member", (t) => ({ params: t.key })],
  deleteChatLink: ["member", (t) => ({ params: t.key })],
  trustIssuer: ["member", (t) => ({ params: t.key, body: { issuer: name, jwksUrl: berth.url } })],
  distrustIssuer: ["member", (t) => ({ params: t.key })],
  setInspector: ["member", (t) => ({ params: t.key, body: { minutes: 0 } })],
  revokeKey: ["member", (t) => ({ params: t.key })],
  createCustomer: ["member", () => ({ body: { name: "Walker" } })],
  updateCustomer: ["member", (t) => ({ params: t.customer, body: { name } })],
  deleteCustomer: ["member", (t) => ({ params: t.customer })],
  previewAgentDeletion: ["member", (t) => ({ params: t.agent })],
  deleteAgent: ["member", (t) => ({ params: t.agent })],
  deleteProvider: ["member", (t) => ({ params: t.provider })],
  deleteMcpServer: ["member", (t) => ({ params: t.mcpServer })],

  createInvitation: ["owner", () => ({ body: { role: "owner" } })],
  listInvitations: ["owner"],
  deleteInvitation: ["owner", (t) => ({ params: t.invitation })],
  updateMember: ["owner", () => ({ params: member, body: { role: "owner" } })],
  removeMember: ["owner", () => ({ params: member })],
  eraseCustomerData: ["owner", (t) => ({ params: t.customer })],
  listAudit: ["owner"],
  renameWorkspace: ["owner", () => ({ body: { name } })],
  previewWorkspaceDeletion: ["owner"],
  deleteWorkspace: ["owner", () => ({ query: { name } })],
};

const open = (...levels) => Object.keys(walk).filter((route) => levels.includes(walk[route][0]));
const closed = (...levels) => Object.keys(walk).filter((route) => !levels.includes(walk[route][0]));

async function call(route, token, { id = undefined, workspaceId = undefined } = {}) {
  const input = walk[route][1]?.(things) ?? {};
  const params = { ...input.params, ...(id && { id }) };
  const url = createClient({ baseUrl: berth.url, workspaceId }).urlOf(route, { ...input, params });
  const response = await fetch(url, {
    method: routes[route].method,
    headers: { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) },
    body: input.body && JSON.stringify(input.body),
  });
  const { date, ...headers } = Object.fromEntries(response.headers);
  const body =
    headers["content-type"] === "text/event-stream" ? await response.body.cancel() : await response.text();
  return { status: response.status, headers, body: body ?? "" };
}

async function furnish() {
  const { api } = owner;
  const model = await startModelServer(() => ({ toolCalls: [{ name: "add", input: { a: 1, b: 2 } }] }));
  const provider = await api.createProvider({
    body: { name, kind: "openai-compatible", baseUrl: model.baseUrl },
  });
  const mcpServer = await api.createMcpServer({ body: { name, url: (await startMcpServer()).url } });
  const tools = [{ serverId: mcpServer.id, name: "add", needsApproval: true }];
  const careful = await owner.createAgent({
    name,
    runtime: { kind: "model", providerId: provider.id, model: "m", tools },
  });
  const carefulKey = await owner.issueKey(careful.id, { name });
  for (const text of [name, name]) await caller(carefulKey).send(text);

  await api.saveDraft({ params: careful, body: { ...spec, name } });

  const agent = await owner.createAgent({ name });
  const key = await owner.issueKey(agent.id, { name });
  await api.setInspector({ params: key, body: { minutes: 5 } });
  const { task } = await caller(key).call("SendMessage", {
    message: userMessage("", { parts: [{ text: name }, { raw: btoa(name) }] }),
    configuration: { taskPushNotificationConfig: { url: `${(await startReceiver()).url}/${mark}` } },
  });
  const found = JSON.stringify([name]);
  await berth.services.db.recovery.create({
    data: {
      workspaceId: owner.workspaceId,
      agentId: agent.id,
      taskId: task.id,
      turn: 1,
      found,
      decision: "finished",
      refunded: 0,
    },
  });
  await api.deleteAgent({ params: await owner.createAgent({ name }) });
  await api.renameWorkspace({ body: { name } });
  return {
    provider,
    mcpServer,
    careful,
    agent,
    key,
    customer: await api.createCustomer({ body: { name } }),
    trigger: await api.createTrigger({ params: agent, body: { name, kind: "webhook" } }),
    testCase: await api.createCase({ params: agent, body: { name, message: name } }),
    testRun: await api.startTestRun({ params: agent }),
    task,
    file: (await api.getTask({ params: task })).history[0].parts[1].file,
    connectorToken: await api.createConnectorToken({ params: agent, body: { name } }),
    waiting: (await api.listApprovals()).items,
    delivery: await eventually(async () => (await api.listDeliveries()).items[0] ?? null),
    destination: await api.createAlertDestination({
      body: { url: `${(await startReceiver()).url}/${mark}` },
    }),
    alert: await eventually(async () => (await api.listRaisedAlerts()).items[0] ?? null),
    invitation: await api.createInvitation({ body: { role: "viewer", email: `${mark}@example.test` } }),
    resetToken: (await createResetLink(berth.services, outsider.email)).url.split("/").at(-1),
    viewersSession: (await (await signedIn(berth.url, viewer)).api().listSessions()).items[0],
    viewersProof: await proveIdentity(berth.services, viewer.id, { provider: "github", subject: "1" }),
    viewersToken: await viewer.api.createToken({ body: { name } }),
  };
}

let admin;

beforeAll(async () => {
  berth = await startBerth();
  admin = await signUp(berth.url);
  [owner, outsider] = await Promise.all([
    signUp(berth.url, { email: `${mark}.owner@example.test` }),
    signUp(berth.url),
  ]);
  [member, viewer] = await Promise.all([owner.invite("member"), owner.invite("viewer")]);
  things = {
    ...(await furnish()),
    invitationElsewhere: await admin.api.createInvitation({ body: { role: "viewer" } }),
  };
});

test("the walk covers every route that is served", async () => {
  const { paths } = await owner.api.getOpenApi();
  const documented = Object.values(paths).flatMap((methods) =>
    Object.values(methods).map(({ operationId }) => operationId),
  );
  expect(Object.keys(walk).sort()).toEqual(Object.keys(routes).sort());
  expect(documented.sort()).toEqual(Object.keys(routes).sort());
});

test.each(closed("anyone"))("a stranger, and a caller with an agent's key, may not %s", async (route) => {
  for (const token of [undefined, things.key.key]) expect((await call(route, token)).status).toBe(401);
});

test.each(open("member", "owner", "admin"))("a viewer may not %s", async (route) => {
  expect((await call(route, viewer.token)).status).toBe(403);
});

test.each(open("owner", "admin"))("a member may not %s", async (route) => {
  expect((await call(route, member.token)).status).toBe(403);
});

test.each(open("admin"))("an owner may not %s", async (route) => {
  expect((await call(route, owner.token)).status).toBe(403);
});

describe("another workspace", () => {
  const inWorkspace = open("viewer", "member", "owner");
  const byId = [...inWorkspace, "locate", "endSession"].filter((route) =>
    routes[route].path.includes("{id}"),
  );

  test.each(byId)("cannot tell a foreign id from a missing or malformed one in %s", async (route) => {
    const foreign = await call(route, outsider.token);
    expect(foreign.status).toBe(404);
    for (const id of [randomUUID(), "not an id\u0000"])
      expect(await call(route, outsider.token, { id })).toEqual(foreign);
  });

  test.each([...inWorkspace, "getMe", "switchWorkspace", "createToken"])(
    "cannot name the workspace in %s, admin or not",
    async (route) => {
      for (const { token } of [outsider, admin]) {
        expect((await call(route, token, { workspaceId: owner.workspaceId })).status).toBe(404);
      }
    },
  );

  const lists = inWorkspace.filter((route) => routes[route].method === "GET" && !byId.includes(route));
  const countsOnly = [
    "listModules",
    "watchTasks",
    "previewWorkspaceDeletion",
    "getStorage",
    "getAlertSettings",
  ];

  test.each(lists.filter((route) => !countsOnly.includes(route)))(
    "sees nothing of what the owner sees in %s",
    async (route) => {
      const marked = new RegExp(mark, "i");
      expect((await call(route, owner.token)).body).toMatch(marked);
      expect(await call(route, outsider.token)).toMatchObject({
        status: 200,
        body: expect.not.stringMatching(marked),
      });
    },
  );

  test("can neither count nor cancel the workspace's tasks", async () => {
    expect(await outsider.api.previewWorkspaceDeletion()).toMatchObject({
      agents: 0,
      activeKeys: 0,
      tasks: 0,
      ledgerEntries: 0,
    });
    expect(JSON.parse((await call("cancelTasks", outsider.token)).body).canceled).toEqual([]);
    expect((await owner.api.listApprovals()).items).toHaveLength(2);
  });
});

// Last, since it uses the workspace up. It shows that the refusals above were of calls that can succeed.
test.each(Object.keys(walk))("the least who may %s succeeds", async (route) => {
  const who = { admin, owner, member, viewer, account: viewer }[walk[route][0]];
  const { status, body } = await call(route, who?.token);
  expect(status, body).toBeLessThan(300);
});
