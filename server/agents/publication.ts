import type { Actor } from "../accounts/actor";
import { audit, changesOf } from "../accounts/audit";
import type { Core } from "../core/core";
import { isUniqueViolation } from "../core/database-errors";
import { BerthError, invalid } from "../core/errors";
import type { Warn } from "../core/warnings";
import { requireAgent } from "./read-agents";

export const publishAgent = ({ db }: Core, actor: Actor, id: string, slug: string | null, warn: Warn) =>
  db
    .$transaction(async (tx) => {
      const before = await requireAgent(tx, actor, id);
      const { name } = before;
      if (before.isRoot && !slug) {
        warn([`${name} is no longer served at the root, and only the instance's admin can put it back.`]);
      } else if (before.slug && slug && slug !== before.slug) {
        warn([`The public Card of ${name} is no longer found under ${before.slug}.`]);
      }
      await tx.agent.update({ where: { id }, data: slug ? { slug } : { slug, isRoot: false } });
      await audit(tx, actor, slug ? "agent.publish" : "agent.unpublish", id, {
        name,
        slug,
        changes: changesOf(before, { slug }),
      });
    })
    .catch((error) => {
      if (!isUniqueViolation(error)) throw error;
      const message = "Another agent has this slug. Choose a different one.";
      throw new BerthError("conflict", message, { fields: [{ field: "slug", message }] });
    });

/** The agent may be any workspace's: it is named by its slug, which is public already. */
export const setRootAgent = ({ db }: Core, admin: Actor, slug: string | null) =>
  db.$transaction(async (tx) => {
    if (slug && !(await tx.agent.findUnique({ where: { slug } }))) {
      throw invalid("slug", "No public agent has this slug");
    }
    // One statement over every public agent, so that two at once cannot leave two roots.
    await tx.$executeRaw`UPDATE agents SET is_root = slug IS NOT DISTINCT FROM ${slug} WHERE slug IS NOT NULL`;
    await audit(tx, admin, "root-agent.set", null, { slug });
  });
