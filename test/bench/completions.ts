import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { startPython } from "../interop/python";
import { eventually, freePort, tempDir } from "../support/berth";
import { startModelServer } from "../support/model-server";
import { newPostgresStore } from "../support/stores";
import { joined, modelDeltas } from "./load";
import { compare, conclude, figure, rateOf } from "./measure";
import { startBerthSide } from "./sides";

const answer = ["One ", "two ", "three ", "four ", "five."];

async function startLiteLlm(model: { baseUrl: string }) {
  const config = join(tempDir(), "litellm.yaml");
  const litellm_params = { model: "openai/scripted", api_base: model.baseUrl, api_key: "none" };
  writeFileSync(config, JSON.stringify({ model_list: [{ model_name: "scripted", litellm_params }] }));
  const port = await freePort();
  const flags = `--host 127.0.0.1 --port ${port} --telemetry False --config`.split(" ");
  const key = `sk-${randomUUID()}`;
  const { child, output } = await startPython(
    "litellm",
    ["-c", "import litellm; litellm.run_server()", ...flags, config],
    {
      LITELLM_LOCAL_MODEL_COST_MAP: "True",
      LITELLM_MASTER_KEY: key,
      LITELLM_LOG: "ERROR",
    },
  );
  const url = `http://127.0.0.1:${port}`;
  await eventually(async () => child.exitCode !== null || (await fetch(`${url}/health/liveliness`)).ok, {
    timeoutMs: 120_000,
  });
  assert.equal(child.exitCode, null, output());
  return { baseUrl: `${url}/v1`, key };
}

export async function completions(postgresUrl: string) {
  const model = await startModelServer(() => ({ text: answer }));
  const { url, key } = await startBerthSide(await newPostgresStore(postgresUrl), model);
  const sides = {
    Berth: { baseUrl: `${url}/api/openai/v1`, key },
    "LiteLLM, no database": await startLiteLlm(model),
  };
  const rates = await compare(
    "Streamed completions of 5 tokens, 32 connections, a second",
    sides,
    ({ baseUrl, key }) =>
      rateOf(async () =>
        assert.equal(await joined(modelDeltas(baseUrl, randomUUID(), key)), answer.join("")),
      ),
  );
  conclude(`${figure(rates.Berth / rates["LiteLLM, no database"])}× LiteLLM's proxy with no database`);
}
