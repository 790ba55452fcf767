import pg from "pg";
import { beforeAll, expect, test } from "vitest";
import { checkBooks } from "@/server/tasks/check-books";
import { eventually, newStore, startBerth } from "@/test/support/berth";
import { caller } from "@/test/support/caller";
import { onCleanUp } from "@/test/support/cleanup";
import { monthly, setMonth } from "@/test/support/months";
import { signUp } from "@/test/support/owner";
import { query } from "@/test/support/postgres";

const store = await newStore();
let replicas, owner, agents;

beforeAll(async () => {
  replicas = [await startBerth(store), await startBerth(store)];
  owner = await signUp(replicas[0].url);
  const priced = { priceMicroUsd: { perTask: 100 } };
  agents = [await owner.createAgent(priced), await owner.createAgent(priced)];
  await setMonth(replicas[0].services, "2030-01");
});

async function newCustomer(budget) {
  const customer = await owner.api.createCustomer({ body: { name: "Acme", budget } });
  const keys = await Promise.all(agents.map(({ id }) => owner.issueKey(id, { customerId: customer.id })));
  return { customer, keys };
}

const sendAtOnce = (keys, count) =>
  Promise.all(
    Array.from({ length: count }, (_, n) =>
      caller(keys[(n >> 1) % keys.length], replicas[n % 2].url).send("Go"),
    ),
  );

const countIn = (tasks, state) => tasks.filter(({ status }) => status.state === `TASK_STATE_${state}`).length;

test("of forty sends at once, over two agents and two replicas, a budget for seven completes seven, each month", async () => {
  const { customer, keys } = await newCustomer(monthly(700));
  for (const month of ["2030-01", "2030-02"]) {
    await setMonth(replicas[0].services, month);
    const tasks = await sendAtOnce(keys, 40);
    expect([countIn(tasks, "COMPLETED"), countIn(tasks, "REJECTED")]).toEqual([7, 33]);
    expect(await owner.api.getStatement({ params: customer })).toMatchObject({
      month,
      tasks: 7,
      totalMicroUsd: 700,
    });
  }
  expect(await checkBooks(replicas[0].services.db)).toEqual([]);
});

test("a key that is given to a customer is under its budget at once, on a replica that has it cached too", async () => {
  const { customer } = await newCustomer(monthly(0));
  const key = await owner.issueKey(agents[0].id);
  expect(countIn(await sendAtOnce([key], 2), "COMPLETED")).toBe(2);
  await owner.api.updateKey({ params: key, body: { customerId: customer.id } });
  expect(countIn(await sendAtOnce([key], 2), "REJECTED")).toBe(2);
});

/** Runs the statement in a transaction that stays open, and so keeps its locks, until `commit`. */
async function holdOpen(sql: string) {
  const client = new pg.Client({ connectionString: store.DATABASE_URL });
  await client.connect();
  onCleanUp(() => client.end());
  await client.query(`BEGIN; ${sql}`);
  return { commit: () => client.query("COMMIT") };
}

const untilWaiting = (condition: string) =>
  eventually(async () => {
    const sql = `SELECT FROM pg_locks JOIN pg_stat_activity USING (pid)
      WHERE datname = current_database() AND NOT granted AND ${condition}`;
    return (await query(store.DATABASE_URL, sql)).length > 0;
  });

test("a statement that is read just after midnight waits for a charge that was booked just before", async () => {
  const [{ services }] = replicas;
  await setMonth(services, "2030-03");
  const { customer: params, keys } = await newCustomer(null);
  // Stops the charge's transaction after it has booked its rows, and before it commits.
  await query(
    store.DATABASE_URL,
    `CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(17); RETURN NULL; END';
     CREATE TRIGGER stall AFTER INSERT ON ledger FOR EACH ROW EXECUTE FUNCTION stall()`,
  );
  const stall = await holdOpen("SELECT pg_advisory_xact_lock(17)");
  const sent = caller(keys[0]).send("Go");
  await untilWaiting("locktype = 'advisory' AND objid = 17");

  await setMonth(services, "2030-04");
  const read = owner.at(replicas[1].url).api.getStatement({ params, query: { month: "2030-03" } });
  await untilWaiting("query LIKE '%SET month = current_month()%'");
  await stall.commit();
  expect(await read).toMatchObject({ final: true, totalMicroUsd: 100 });
  await sent;
  expect(await checkBooks(services.db)).toEqual([]);
});
