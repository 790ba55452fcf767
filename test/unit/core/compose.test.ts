import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

// Running it takes a Docker engine, so this holds only the files to each other and to the manual.
const [compose, balancer, manual] = ["deploy/compose.yaml", "deploy/balancer.conf", "docs/operating.md"].map(
  (file) => readFileSync(file, "utf8"),
);
const replica = compose.slice(compose.indexOf("x-replica:"), compose.indexOf("\nservices:"));

test("replicas get all of deploy/.env, but for the settings that the manual calls fixed", () => {
  expect(replica).toMatch(/env_file:\s+- path: \.env\n/);
  const fixed = [...replica.matchAll(/^ {4}([A-Z_]+): [^$]/gm)].map(([, name]) => name);
  expect(fixed).toEqual(/applies it\. (.*) are fixed/.exec(manual)[1].match(/[A-Z_]+/g));
});

test("replicas answer to the name and port that the balancer asks for", () => {
  const [, name, port] = /set \$replicas (\w+):(\d+);/.exec(balancer);
  expect(replica).toContain(`aliases: [${name}]`);
  expect(replica).toContain(`PORT: ${port}\n`);
});

test("replicas know the host by the name that the manual gives for Ollama", () => {
  expect(replica).toContain(`- ${/http:\/\/([\w.]+):11434/.exec(manual)[1]}:host-gateway`);
});
