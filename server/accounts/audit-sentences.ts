/** What each entry of the audit log says. Entries are kept for good, so any field of a detail may be missing. */
import type { JsonObject } from "@/lib/content";
import { describeChange, describeValues } from "./audit-values";

interface Entry {
  actorEmail: string;
  action: string;
  targetId: string | null;
  detail: JsonObject;
}

/** Text about a field, or nothing where the entry lacks it. */
const about = (value: unknown, say: (text: string) => string) => (value ? say(String(value)) : "");

const named = (noun: string, name: unknown) => `the ${noun}${about(name, (text) => ` “${text}”`)}`;
const asRole = ({ role }: JsonObject) =>
  about(role, (text) => ` as ${text === "owner" ? "an" : "a"} ${text}`);
const invitee = ({ email }: JsonObject) => email ?? "anybody with the link";
const signIn = ({ provider }: JsonObject) => (provider === "github" ? "GitHub" : "single sign-on");
const ofAgent = ({ agentName }: JsonObject) => about(agentName, (name) => ` of ${named("agent", name)}`);

const agent = ({ name }: JsonObject) => named("agent", name);
const key = (detail: JsonObject) => named("key", detail.name) + ofAgent(detail);
const customer = ({ name }: JsonObject) => named("customer", name);
const trigger = (detail: JsonObject) => named("trigger", detail.name) + ofAgent(detail);
const testCase = (detail: JsonObject) =>
  named("test case", detail.name) +
  ofAgent(detail) +
  about(detail.sourceTaskId, (id) => `, made from task ${id.slice(-8)}`);
const provider = ({ name }: JsonObject) => named("provider", name);
const mcpServer = ({ name }: JsonObject) => named("MCP server", name);

const task = (detail: JsonObject, { targetId }: Entry) =>
  `task ${targetId?.slice(-8)}${ofAgent(detail)}${about(detail.keyName, (name) => `, sent with ${named("key", name)}`)}`;

const taskCount = ({ tasks }: JsonObject) =>
  about(tasks, (count) => ` (${count} ${count === "1" ? "task" : "tasks"})`);

const toolCall = (detail: JsonObject, entry: Entry) =>
  `${about(detail.tool, (tool) => `a call of “${tool}”`) || "a tool call"} in ${task(detail, entry)}` +
  about(detail.reason, (reason) => `: “${reason}”`);

/** What the actor did. */
const deeds: Record<string, (detail: JsonObject, entry: Entry) => string> = {
  "workspace.create": ({ name }) => `created ${named("workspace", name)}`,
  "workspace.rename": (d) => `renamed the workspace${describeChange(d, "name") || ` to “${d.name}”`}`,

  "member.join": (d) => `joined${asRole(d)}`,
  "member.update": (d) => `changed the role of ${d.email}${describeChange(d, "role") || ` to ${d.role}`}`,
  "member.remove": (d) => `removed ${d.email}${about(d.role, (role) => ` (${role})`)}`,
  "member.leave": () => "left the workspace",
  "invitation.create": (d) => `invited ${invitee(d)}${asRole(d)}`,
  "invitation.delete": (d) =>
    `withdrew ${d.role ? `the invitation for ${invitee(d)}${asRole(d)}` : "an invitation"}`,

  "token.create": (d) =>
    `created ${named("API token", d.name)}${about(d.role, (role) => ` with the role ${role}`)}` +
    `${about(d.expiresAt, (time) => `, good until ${time}`)}${about(d.madeBy, (name) => `, using ${named("token", name)}`)}`,
  "token.delete": (d, { actorEmail }) =>
    `revoked ${named("API token", d.name)}` +
    about(d.email !== actorEmail && d.email, (email) => ` of ${email}`) +
    about(d.revokedWith, (name) => `, together with “${name}”`),
  "password.change": () => "changed their password",
  "password.reset-link": () => "was given a link to reset their password, by the operator",
  "password.reset": (d) =>
    d.byLink ? "reset their password with a link" : "had their password reset by the operator",
  "session.end": () => "ended one of their sessions",
  "session.end-others": () => "signed out everywhere else",
  "identity.connect": (d) =>
    `connected ${signIn(d)}${about(d.identity, (who) => ` (${who})`)} to their account`,
  "identity.disconnect": (d) => `disconnected ${signIn(d)} from their account`,

  "agent.create": (d) => `created ${agent(d)}`,
  "agent.update": (d) => `saved version ${d.version} of ${agent(d)}${describeValues(d)}`,
  "agent.rollback": (d) => `rolled ${agent(d)} back to version ${d.restoredVersion}${describeValues(d)}`,
  "agent.save-draft": (d) => `saved draft ${d.revision} of ${agent(d)}${describeValues(d)}`,
  "agent.discard-draft": (d) => `discarded draft ${d.revision} of ${agent(d)}`,
  "agent.promote": (d) =>
    `promoted draft ${d.revision} of ${agent(d)} to version ${d.version}${describeValues(d)}`,
  "agent.publish": (d) =>
    about(describeChange(d, "slug"), (change) => `changed the public name of ${agent(d)}${change}`) ||
    `made ${agent(d)} public as “${d.slug}”`,
  "agent.unpublish": (d) => `made ${agent(d)} private`,
  "agent.pause": (d) => `paused ${agent(d)}`,
  "agent.resume": (d) => `resumed ${agent(d)}`,
  "agent.delete": (d) => `deleted ${agent(d)}`,
  "root-agent.set": (d) =>
    d.slug ? `put ${named("public agent", d.slug)} at the root` : "took the root agent away",

  "connector-token.create": (d) => `created ${named("connector token", d.name)}${ofAgent(d)}`,
  "connector-token.revoke": (d) => `revoked ${named("connector token", d.name)}${ofAgent(d)}`,

  "key.create": (d) => `issued ${key(d)}${describeValues(d)}`,
  "key.update": (d) => `changed ${key(d)}${describeValues(d)}`,
  "key.rotate": (d) =>
    `rotated ${key(d)}, with ${about(d.graceSeconds, (seconds) => `${seconds} s of`) || "no"} grace${describeValues(d)}`,
  "key.revoke": (d) => `revoked ${key(d)}`,
  "key.inspect": (d) =>
    d.minutes
      ? `turned the inspector on for ${key(d)}, for ${d.minutes} min`
      : `turned the inspector off for ${key(d)}`,
  "key.create-chat-link": (d) => `made a chat link for ${key(d)}`,
  "key.delete-chat-link": (d) => `ended the chat link of ${key(d)}`,
  "key.trust-issuer": (d) => `made ${key(d)} trust an issuer${describeValues(d)}`,
  "key.distrust-issuer": (d) => `took the trusted issuer away from ${key(d)}`,

  "customer.create": (d) => `added ${customer(d)}${describeValues(d)}`,
  "customer.update": (d) => `changed ${customer(d)}${describeValues(d)}`,
  "customer.delete": (d) => `deleted ${customer(d)}`,
  "trigger.create": (d) => `added ${trigger(d)}${describeValues(d)}`,
  "trigger.update": (d) => `changed ${trigger(d)}${describeValues(d)}`,
  "trigger.rotate": (d) => `gave ${trigger(d)} a new URL`,
  "trigger.run": (d) => `ran ${trigger(d)}`,
  "trigger.delete": (d) => `deleted ${trigger(d)}`,

  "case.create": (d) => `added ${testCase(d)}`,
  "case.update": (d) => `changed ${testCase(d)}`,
  "case.delete": (d) => `deleted ${testCase(d)}`,
  "test-run.start": (d) => `ran the test cases${ofAgent(d)}`,
  "test-run.cancel": (d) => `stopped a run of the test cases${ofAgent(d)}`,

  "provider.create": (d) => `added ${provider(d)}${describeValues(d)}`,
  "provider.update": (d) => `changed ${provider(d)}${describeValues(d)}`,
  "provider.delete": (d) => `deleted ${provider(d)}`,
  "mcp-server.create": (d) => `added ${mcpServer(d)}${describeValues(d)}`,
  "mcp-server.update": (d) => `changed ${mcpServer(d)}${describeValues(d)}`,
  "mcp-server.delete": (d) => `deleted ${mcpServer(d)}`,

  "alert.create": (d) => `added ${named("alert destination", d.name)}${describeValues(d)}`,
  "alert.update": (d) => `changed ${named("alert destination", d.name)}${describeValues(d)}`,
  "alert.rotate": (d) => `gave ${named("alert destination", d.name)} a new secret`,
  "alert.delete": (d) => `deleted ${named("alert destination", d.name)}`,
  "alert.dismiss": (d) => `dismissed ${named("alert", d.name)}`,
  "alert.settings": (d) => `changed when alerts are raised${describeValues(d)}`,

  "task.cancel": (d, entry) => `canceled ${task(d, entry)}`,
  "task.erase": (d, entry) => `erased ${task(d, entry)}`,
  "context.erase": (d, entry) => `erased the context of ${task(d, entry)}${taskCount(d)}`,
  "customer.erase": (d) => `erased all data of ${named("customer", d.name)}${taskCount(d)}`,
  "tool-call.approve": (d, entry) => `approved ${toolCall(d, entry)}`,
  "tool-call.deny": (d, entry) => `denied ${toolCall(d, entry)}`,
  "delivery.repeat": (d, { targetId }) => `sent webhook delivery ${targetId?.slice(-8)}${ofAgent(d)} again`,
  "signing-keys.rotate": (d) =>
    `rotated the signing keys${d.discardOld ? ", and discarded the old ones" : ""}`,
};

export function sentenceOf(entry: Entry): string {
  // A newer replica may have written an action that this one does not know.
  const deed = deeds[entry.action]?.(entry.detail, entry) ?? `did ${entry.action}`;
  return `${entry.actorEmail} ${deed}.`;
}
