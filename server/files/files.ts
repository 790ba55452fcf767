import { LRUCache } from "lru-cache";
import { ByteBudget, type Release } from "../core/byte-budget";
import type { Core } from "../core/core";
import type { Tenant } from "../core/fair-share";
import { createDatabaseStore } from "./file-store";
import { fillIn, refsIn, type Content, type ContentField, type FileRef } from "./refs";
import { beginUse, endUses } from "./uses";

export interface LoadOptions {
  /** The fields to fill in. By default, all. */
  only?: readonly ContentField[];
  /** Throws where a file is gone, rather than saying so in its place. */
  strict?: boolean;
  /** Ends the wait for room. */
  signal?: AbortSignal;
}

export interface Loaded<Value> {
  value: Value;
  /** Absent where it refers to no file. */
  release?: Release;
}

/** The large values of tasks. Whoever has an event or a task may load what it refers to. */
export interface Files {
  /** Stores each that its workspace lacks. The uses that it gives must go to a task, or be discarded. */
  put(workspaceId: string, contents: Content[]): Promise<string[]>;
  /** Ends those of the uses that no task has been given. It never rejects: what it misses is cleared up later. */
  discard(useIds: string[]): Promise<void>;
  /** The value with its content, which counts against the budget for replies or turns until it is released. */
  load<Value>(
    purpose: "reply" | "turn",
    tenant: Tenant,
    value: Value,
    options?: LoadOptions,
  ): Promise<Loaded<Value>>;
  /** The same, for a reader that is soon done with it. */
  withContent<Value>(workspaceId: string, value: Value, options?: LoadOptions): Promise<Value>;
  /** The stored bytes, unless they are gone. */
  stream(workspaceId: string, ref: FileRef): Promise<AsyncIterable<Buffer> | undefined>;
}

const idOf = (workspaceId: string, { encoding, sha256 }: FileRef) => `${workspaceId}/${encoding}/${sha256}`;

export function createFiles({ db, config, log }: Core): Files {
  const store = createDatabaseStore(db, config.DATABASE_URL ? 2 : 1);
  const limit = config.BERTH_MAX_BYTES_IN_FLIGHT;
  const budgets = { reply: new ByteBudget(limit), turn: new ByteBudget(limit) };

  /** A task's turn, its caller and its subscribers all want the same file within moments, and share one string. */
  const recent = new LRUCache<string, string, FileRef>({
    maxSize: Math.ceil(limit / 2),
    sizeCalculation: (text) => text.length,
    ttl: 5000,
    ttlAutopurge: true,
    ignoreFetchAbort: true,
    async fetchMethod(id, _stale, { context: { encoding, size } }) {
      const chunks = [];
      for await (const chunk of store.read(id)) chunks.push(chunk);
      const text = Buffer.concat(chunks).toString(encoding === "base64" ? "base64" : "utf8");
      return text.length === size ? text : undefined;
    },
  });

  async function discard(useIds: string[]): Promise<void> {
    if (useIds.length === 0) return;
    await db
      .$transaction((tx) => endUses(tx, { taskId: null, id: { in: useIds } }))
      .catch((err) => log.warn({ err }, "Left files that no task uses for later"));
  }

  const load: Files["load"] = async (purpose, tenant, value, { only, strict, signal } = {}) => {
    const refs = refsIn(value, only);
    if (refs.length === 0) return { value };
    const size = refs.reduce((sum, ref) => sum + ref.size, 0);
    const release = await budgets[purpose].take(tenant, size, signal);
    try {
      const texts = new Map<FileRef, string | undefined>();
      for (const ref of refs) {
        const text = await recent.fetch(idOf(tenant.workspaceId, ref), { context: ref });
        if (strict && text === undefined) throw new Error(`A file of the task is missing (${ref.sha256}).`);
        texts.set(ref, text);
      }
      return { value: fillIn(value, (ref) => texts.get(ref), only), release };
    } catch (error) {
      release();
      throw error;
    }
  };

  return {
    async put(workspaceId, contents) {
      const useIds: string[] = [];
      try {
        for (const { ref, text, bytes } of contents) {
          const id = idOf(workspaceId, ref);
          const file = { id, workspaceId, bytes: bytes.length };
          const { useId, complete } = await beginUse(db, file, config.BERTH_MAX_WORKSPACE_BYTES);
          useIds.push(useId);
          recent.set(id, text);
          if (complete) continue;
          await store.write(id, bytes);
          await db.file.updateMany({ where: { id }, data: { complete: true } });
        }
        return useIds;
      } catch (error) {
        await discard(useIds);
        throw error;
      }
    },
    discard,
    load,
    async withContent(workspaceId, given, options) {
      const { value, release } = await load(
        "reply",
        { workspaceId, keyId: `${workspaceId} itself` },
        given,
        options,
      );
      release?.();
      return value;
    },
    async stream(workspaceId, ref) {
      const id = idOf(workspaceId, ref);
      return (await db.file.count({ where: { id, complete: true } })) > 0 ? store.read(id) : undefined;
    },
  };
}
