import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { startModelServer } from "../support/model-server";
import { query } from "../support/postgres";
import { newEmbeddedStore, newPostgresStore } from "../support/stores";
import { joined, modelDeltas } from "./load";
import { compare, conclude, figure, medianOf, millisecondsOf, rateOf } from "./measure";
import { startBerthSide, startPeer, startReleaseSide } from "./sides";

/** Twenty characters each, and no two alike, so that compression flatters nobody. */
const tokens = Array.from({ length: 20_000 }, (_, i) => `${hash("sha256", `${i}`, "base64").slice(0, 19)} `);

async function* paced(chunks: string[]) {
  for (const chunk of chunks) yield await sleep(1, chunk);
}

/** A prompt is a number of tokens, which come all at once unless it ends in "paced". */
function answer({ lastText }) {
  const chunks = tokens.slice(0, parseInt(lastText));
  return { text: lastText.endsWith("paced") ? paced(chunks) : chunks };
}

async function readWhole(side, prompt: string) {
  assert.equal(await joined(side.stream(prompt)), tokens.slice(0, parseInt(prompt)).join(""));
}

async function timeToFirstText(side) {
  const texts = side.stream("5 paced");
  const elapsed = await millisecondsOf(async () =>
    assert.ok((await texts.next()).value.startsWith(tokens[0])),
  );
  await joined(texts);
  return elapsed;
}

/** From here on, each row that is inserted or rewritten, in any table, adds its uncompressed size to a tally. */
const meterRows = `
  CREATE SCHEMA meter;
  CREATE TABLE meter.written (bytes int);
  CREATE FUNCTION meter.weigh() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN INSERT INTO meter.written VALUES (pg_column_size(NEW)); RETURN NEW; END';
  DO $$ DECLARE name text; BEGIN
    FOR name IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' LOOP
      EXECUTE format('CREATE TRIGGER weigh BEFORE INSERT OR UPDATE ON %I FOR EACH ROW EXECUTE FUNCTION meter.weigh()', name);
    END LOOP;
  END $$`;

async function rowBytes(berth) {
  const sql = (text: string) => query(berth.settings.DATABASE_URL, text);
  await sql(meterRows);
  console.log("\nRow bytes written, with a token each millisecond");
  for (const count of [2000, 20_000]) {
    await sql("TRUNCATE meter.written");
    await readWhole(berth, `${count} paced`);
    const [{ bytes }] = await sql("SELECT sum(bytes)::int AS bytes FROM meter.written");
    conclude(`${figure(count)} tokens: ${figure(bytes)} bytes, ${figure(bytes / (count * 20))}× the answer`);
  }
}

export async function streaming(postgresUrl: string) {
  const model = await startModelServer(answer);
  const direct = { stream: (prompt: string) => modelDeltas(model.baseUrl, prompt) };
  const sides = {
    Berth: await startBerthSide(await newPostgresStore(postgresUrl), model),
    "Berth 0.1.0": await startReleaseSide(await newPostgresStore(postgresUrl), model),
    "SDK in memory": await startPeer({ modelUrl: model.baseUrl }),
    "Berth, embedded": await startBerthSide(await newEmbeddedStore(), model),
    "The model itself": direct,
  };

  const wall = await compare("A 2,000-token answer, streamed, wall time in ms", sides, (side) =>
    millisecondsOf(() => readWhole(side, "2000")),
  );
  conclude(`${figure(wall["SDK in memory"] / wall.Berth)}× faster than the SDK in memory`);

  const first = await compare("Time to first text, median ms", sides, (side) =>
    medianOf(50, () => timeToFirstText(side)),
  );
  const added = (name: string) => first[name] - first["The model itself"];
  conclude(
    `${figure(added("Berth"))} ms added, ${figure(added("Berth") / added("Berth 0.1.0"))}× Berth 0.1.0`,
  );

  const rates = await compare(
    "Blocking SendMessage for a 5-token answer, 32 connections, tasks a second",
    { Berth: sides.Berth, "Berth 0.1.0": sides["Berth 0.1.0"] },
    (side) => rateOf(() => side.ask("5", tokens.slice(0, 5).join(""))),
  );
  conclude(`${figure(rates.Berth / rates["Berth 0.1.0"])}× Berth 0.1.0`);

  await rowBytes(sides.Berth);
}
