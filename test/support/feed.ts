import { readSse } from "./caller";
import { onCleanUp } from "./cleanup";
import { eventually } from "./eventually";
import type { Owner } from "./owner";

/** Collects the owner's live feed from its first event on. */
export async function watchFeed({ api }: Pick<Owner, "api">) {
  const abort = new AbortController();
  const response = await api.watchTasks({ signal: abort.signal });
  const feed = {
    events: [],
    ended: false,
    close: () => abort.abort(),
    /** What the feed has said of one task, in order. */
    about: (id: string) => feed.events.flatMap(({ tasks = [] }) => tasks.filter((task) => task.id === id)),
    until: (id: string, state: string) => eventually(() => feed.about(id).at(-1)?.state === state),
  };
  onCleanUp(async () => feed.close());
  void (async () => {
    for await (const { data } of readSse(response)) feed.events.push(data);
    feed.ended = true;
  })().catch(() => {});
  await eventually(() => feed.events.length > 0);
  return feed;
}
