import assert from "node:assert/strict";
import { spawnBerth } from "../support/berth";
import { prices } from "../support/model-agent";
import { signUp } from "../support/owner";
import { query } from "../support/postgres";
import { newPostgresStore } from "../support/stores";
import { target } from "./load";
import { compare, conclude, figure, latencyOf, rateOf } from "./measure";

const ledgerRows = Number(process.env.BENCH_LEDGER_ROWS ?? 1_000_000);

/** Rows of 750 micro-USD, spread over the month and taking turns among the keys. Their ids ascend, as real ones do. */
const fillLedger = `
  INSERT INTO ledger (id, idempotency_key, workspace_id, agent_id, key_id, customer_id, task_id, turn, step, kind,
    outcome, amount, input_tokens, output_tokens, estimated, created_at)
  SELECT id, id || ':1:1', $1, ($2::uuid[])[k], ($3::uuid[])[k], $4, id, 1, 1, 'charge',
    'complete', 750, 200, 100, false, (SELECT current_month()) + interval '27 days' * (n / $5::float8)
  FROM generate_series(1, $5::int) n,
    LATERAL (SELECT lpad(to_hex(n), 32, '0')::uuid AS id, n % cardinality($3::uuid[]) + 1 AS k) _`;

export async function customers(postgresUrl: string) {
  const store = await newPostgresStore(postgresUrl);
  const { url } = await spawnBerth(store);
  const owner = await signUp(url);
  const newCustomer = () =>
    owner.api.createCustomer({ body: { name: "Acme", budget: { amountMicroUsd: 1e15, period: "month" } } });
  async function newKey(customerId?: string) {
    const agent = await owner.createAgent({ priceMicroUsd: prices });
    return owner.issueKey(agent.id, { customerId, budgetMicroUsd: 1e15, requestsPerMinute: 1_000_000 });
  }

  const sides = {
    "Without a customer": target(`${url}/api/a2a/rpc`, (await newKey()).key),
    "With one": target(`${url}/api/a2a/rpc`, (await newKey((await newCustomer()).id)).key),
  };
  const medians = await compare(
    "Blocking SendMessage to echo, 32 connections, tasks a second",
    sides,
    (side) => rateOf(side.echo),
  );
  conclude(`${figure(medians["With one"] / medians["Without a customer"])}× the tasks`);

  const params = await newCustomer();
  const keys = await Promise.all(Array.from({ length: 10 }, () => newKey(params.id)));
  const ids = [owner.workspaceId, keys.map(({ agentId }) => agentId), keys.map(({ id }) => id), params.id];
  await query(store.DATABASE_URL, fillLedger, [...ids, ledgerRows]);
  await query(store.DATABASE_URL, "VACUUM ANALYZE ledger");

  // The running month, since an ended one is added up only once.
  const read = async () =>
    assert.equal((await owner.api.getStatement({ params })).totalMicroUsd, ledgerRows * 750);
  const title = `A statement over ${ledgerRows.toLocaleString("en-US")} rows of ten keys, ms`;
  await compare(title, { Berth: read }, (side) => latencyOf(side, 1));
}
