/** What an erasure is of, and which rows that means. */
import { hash } from "node:crypto";
import { Prisma } from "../../core/database";

/** A task and a context include their child tasks. `contextId` is as its column holds it. */
export type Subject = { taskId: string } | { keyId: string; contextId: string } | { customerId: string };

export const hashContext = (contextId: string) => hash("sha256", contextId, "base64url");

/** What was billed to the customer, and what its keys sent while they had no customer at all. */
const ofCustomer = (id: string) => Prisma.sql`(customer_id = ${id}::uuid
  OR (customer_id IS NULL AND key_id = ANY (ARRAY(SELECT id FROM keys WHERE customer_id = ${id}::uuid))))`;

/** A condition on `tasks`. */
export function tasksOf(subject: Subject): Prisma.Sql {
  if ("taskId" in subject) return Prisma.sql`id = ${subject.taskId}::uuid`;
  if ("customerId" in subject) return ofCustomer(subject.customerId);
  return Prisma.sql`key_id = ${subject.keyId}::uuid AND context_id = ${subject.contextId}`;
}

/** A condition on `provenances`, which also finds the tasks that retention has deleted. */
export function provenancesOf(subject: Subject): Prisma.Sql {
  if ("taskId" in subject) return Prisma.sql`root_id = ${subject.taskId}::uuid`;
  if ("customerId" in subject) return ofCustomer(subject.customerId);
  return Prisma.sql`key_id = ${subject.keyId}::uuid AND context_hash = ${hashContext(subject.contextId)}`;
}
