/** One application of a file, inside its transaction: what it knows, and the plan that it comes to. */
import { isDeepStrictEqual } from "node:util";
import type { ApplyInput, Change, Variable, VariableUse } from "@/lib/contracts/workspace-file";
import type { Actor } from "../../accounts/actor";
import { describeChanges } from "../../accounts/audit-values";
import { BerthError, invalid, invalidFields } from "../../core/errors";
import { didYouMean, nearestOf } from "../../core/spelling";
import type { Warn } from "../../core/warnings";
import type { ApiDeps } from "../handler";
import type { Section, Workspace } from "./read-workspace";

const nouns = { providers: "provider", mcpServers: "MCP server", agents: "agent" };

/** Stands for a missing secret in a dry run. Every kind of secret may have this form. */
const placeholder = "whsec_bWlzc2luZw==";

const asJson = (value: unknown) => JSON.parse(JSON.stringify(value ?? null));

export const isSame = (a: unknown, b: unknown) => isDeepStrictEqual(asJson(a), asJson(b));

/** As a use case takes a credential: undefined leaves it as it is. */
export const unlessSame = <Value>(kept: unknown, wanted: Value) =>
  isSame(kept, wanted) ? undefined : wanted;

/** Makes a refusal name its place in the file. */
export async function within<Result>(place: string, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof BerthError) || !["invalid", "conflict", "too-large"].includes(error.code))
      throw error;
    if (error.fields.length === 0) throw invalid(place, error.message);
    throw invalidFields(error.fields.map(({ field, message }) => ({ field: `${place}.${field}`, message })));
  }
}

export class Application {
  readonly changes: Change[] = [];
  readonly variables: VariableUse[] = [];
  readonly warnings: string[] = [];
  readonly warn: Warn = (found) => void this.warnings.push(...found);
  /** By handle, what the file may name. What it creates joins them. */
  readonly ids: Record<Section, Map<string, string>>;

  constructor(
    readonly deps: ApiDeps,
    readonly actor: Actor,
    readonly input: ApplyInput,
    readonly stored: Workspace,
  ) {
    const idsOf = (section: Section) =>
      new Map(
        [...stored[section].values()]
          .filter(({ handle }) => !input.prune || this.lists(section, handle))
          .map(({ handle, id }) => [handle, id]),
      );
    this.ids = { providers: idsOf("providers"), mcpServers: idsOf("mcpServers"), agents: idsOf("agents") };
  }

  private listed = (section: Section) =>
    Object.keys(this.input.file[section]).map((key) => key.toLowerCase());

  lists(section: Section, handle: string) {
    return this.listed(section).includes(handle);
  }

  idOf(section: Section, handle: string, field: string): string {
    const id = this.ids[section].get(handle);
    if (id) return id;
    const nearest = nearestOf(handle, [...this.listed(section), ...this.ids[section].keys()]);
    const where = this.input.prune ? "The file has" : "The file and the workspace have";
    throw invalid(field, `${where} no ${nouns[section]} ${handle}.${didYouMean(nearest)}`);
  }

  /** `url` is where Berth will send the secret, and `kept` what it has for that address already. */
  secret({ env }: Variable, field: string, url: string | null, kept: string | null | undefined): string {
    const { secrets, dryRun } = this.input;
    const given = Object.hasOwn(secrets, env) && secrets[env]?.trim();
    const use: VariableUse = {
      name: env,
      origin: url && new URL(url).origin,
      status: given ? "given" : kept ? "stored" : "missing",
    };
    if (use.status === "missing" && !dryRun)
      throw invalid(field, `${env} is not set, and Berth has no secret for this address`);
    if (!this.variables.some((each) => isSame(each, use))) this.variables.push(use);
    return given || kept || placeholder;
  }

  record(action: Change["action"], kind: Change["kind"], name: string, more?: Partial<Change>): void {
    this.changes.push({ action, kind, name, details: [], ...more });
  }

  /** Whether there is anything to update. `secrets` are the old and the new, which are never shown. */
  recordUpdate(
    kind: Change["kind"],
    name: string,
    changes: object,
    [before, after]: unknown[] = [],
  ): boolean {
    const details = describeChanges(changes);
    if (!isSame(before, after)) details.push(after ? "credentials changed" : "credentials removed");
    if (details.length > 0) this.record("update", kind, name, { details });
    return details.length > 0;
  }

  /** Whether to delete something that the file lacks. */
  recordUnlisted(kind: Change["kind"], name: string): boolean {
    this.record(this.input.prune ? "delete" : "keep", kind, name);
    return this.input.prune;
  }
}
