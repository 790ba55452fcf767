import type { Actor } from "../accounts/actor";
import type { Core } from "../core/core";
import { hashToken, newToken } from "../core/secrets";
import type { Warn } from "../core/warnings";
import { changeKey } from "./change-key";
import { getKey } from "./read-keys";
import { findUnbounded } from "./unbounded";

/** A key has one link at most, so this also is how a leaked one is replaced. */
export async function createChatLink(core: Core, actor: Actor, id: string, warn: Warn) {
  const token = newToken("chat");
  const linked = await changeKey(core, actor, id, { action: "key.create-chat-link" }, async (tx, key) => {
    await tx.key.update({
      where: { id },
      data: { chatTokenHash: hashToken(token), chatLinkCreatedAt: new Date() },
    });
    warn([
      ...(key.chatTokenHash ? [`The chat link that ${key.name} has now stops working at once.`] : []),
      ...(key.status === "expired"
        ? [`${key.name} has expired, so its link will not work until its expiry is moved.`]
        : []),
      ...(await findUnbounded(tx, { id })).map(({ warning }) => warning),
    ]);
  });
  return { ...linked, url: `${core.config.callersUrl}/chat/${token}` };
}

/** Ending a link that is not there changes nothing. */
export async function deleteChatLink(core: Core, actor: Actor, id: string) {
  const key = await getKey(core.db, actor, id);
  if (!key.chatTokenHash || key.revokedAt) return key;
  return changeKey(core, actor, id, { action: "key.delete-chat-link" }, (tx) =>
    tx.key.update({ where: { id }, data: { chatTokenHash: null, chatLinkCreatedAt: null } }),
  );
}
