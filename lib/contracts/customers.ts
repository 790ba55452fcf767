import { z } from "zod";
import { budget, budgetInput } from "./budgets";
import { label } from "./fields";
import { amount, defineRoutes, page, pageQuery, time, word } from "./route";
import { usageQuery } from "./usage";

/** What is left out of a change is kept. Null means none. */
export const customerChange = z
  .object({
    name: label,
    /** Its id in the owner's own system. No two customers share one. */
    externalId: label.nullable(),
    budget: budgetInput.nullable(),
  })
  .partial();

export const customerInput = customerChange.extend({ name: label });

export const customer = z.object({
  id: z.uuid(),
  name: z.string(),
  externalId: z.string().nullable(),
  budget: budget.nullable(),
  /** In all months. */
  spentMicroUsd: amount,
  /** The month that is running, by the database's clock, and what it has cost so far. */
  month: z.string(),
  monthSpentMicroUsd: amount,
  heldMicroUsd: amount,
  activeKeys: z.int(),
  createdAt: time,
  deletedAt: time.nullable(),
});

export const customerQuery = pageQuery.extend({
  /** A part of the name or of the external id. */
  q: label.optional(),
  externalId: label.optional(),
  status: word(["active", "deleted"]).default("active"),
});

/** By default the month that is running. */
const statementQuery = z.object({ month: usageQuery.shape.month });

const sums = z.object({
  /** Those whose first step was booked in the month. */
  tasks: z.int(),
  inputTokens: z.number(),
  outputTokens: z.number(),
  chargedMicroUsd: z.number(),
  refundedMicroUsd: z.number(),
  /** What was charged, less what was refunded. */
  totalMicroUsd: z.number(),
});

/** A child task is on a line of its own agent, with its parent's key. */
const statementLine = z.object({
  agentId: z.uuid(),
  agentName: z.string().nullable(),
  keyId: z.uuid(),
  keyName: z.string().nullable(),
  ...sums.shape,
});

export const statement = z.object({
  customerId: z.uuid(),
  customerName: z.string(),
  externalId: z.string().nullable(),
  month: z.string(),
  /** The ledger's rows from this time and before that. */
  from: z.iso.datetime(),
  to: z.iso.datetime(),
  /** The month has ended, so this will never change. */
  final: z.boolean(),
  ...sums.shape,
  lines: z.array(statementLine),
});

export const customerRoutes = defineRoutes({
  createCustomer: {
    method: "POST",
    path: "/customers",
    access: "member",
    summary: "Add a customer, to which keys at any agents can be billed",
    body: customerInput,
    response: customer,
    status: 201,
  },
  listCustomers: {
    method: "GET",
    path: "/customers",
    access: "viewer",
    summary: "The customers, with their budgets",
    query: customerQuery,
    response: page(customer),
  },
  getCustomer: {
    method: "GET",
    path: "/customers/{id}",
    access: "viewer",
    summary: "One customer, deleted or not",
    response: customer,
  },
  updateCustomer: {
    method: "PATCH",
    path: "/customers/{id}",
    access: "member",
    summary: "Change a customer's name, external id or budget",
    body: customerChange,
    response: customer,
    warns: true,
  },
  deleteCustomer: {
    method: "DELETE",
    path: "/customers/{id}",
    access: "member",
    summary: "Delete a customer; its keys go on without one, and its statements stay",
    warns: true,
  },
  getStatement: {
    method: "GET",
    path: "/customers/{id}/statement",
    access: "viewer",
    summary: "A customer's charges and refunds in a calendar month, by agent and key",
    query: statementQuery,
    response: statement,
  },
  exportStatement: {
    method: "GET",
    path: "/customers/{id}/statement.csv",
    access: "viewer",
    summary: "A statement's lines for a spreadsheet",
    query: statementQuery,
    produces: "text/csv",
  },
});

export type Customer = z.infer<typeof customer>;
export type CustomerInput = z.infer<typeof customerInput>;
export type CustomerChange = z.infer<typeof customerChange>;
export type CustomerQuery = z.infer<typeof customerQuery>;
export type Statement = z.infer<typeof statement>;
export type StatementSums = z.infer<typeof sums>;
