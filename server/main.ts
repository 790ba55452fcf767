#!/usr/bin/env node
// The `berth` command. Each subcommand is imported when it is run, so that `berth call` loads no server.
import { Command } from "commander";
import { description, version } from "@/package.json";
import { exitAfter } from "./cli/exit";
import { loadSettingsFile } from "./cli/settings-file";

const berth = new Command("berth")
  .description(description)
  .version(version)
  .showHelpAfterError("Add --help to see what it takes.")
  .addHelpText(
    "after",
    `
Settings are environment variables, such as PORT, DATABASE_URL and BERTH_SECRET: see docs/settings.md.
Exit codes: 0 done, 1 failed, 2 wrong usage, 3 the task needs an answer (call).`,
  )
  .exitOverride();

const command = (usage: string, summary: string, more = "") =>
  berth
    .command(usage)
    .summary(summary)
    .description(`${summary} ${more}`.trim())
    .option("--json", "print JSON, for a program to read")
    .option("--settings <file>", "read settings from a file of NAME=value lines")
    .on("option:settings", loadSettingsFile);

const whileStopped = "Berth must be stopped.";
const tokenHelp = "Berth's address goes in BERTH_URL, and an API token in BERTH_TOKEN.";
const keyHelp = "The key, if the agent needs one, goes in BERTH_KEY.";

command("start", "Serve the dashboard and the agents.", "SIGTERM drains and exits.").action(async (options) =>
  (await import("./cli/start")).start(options),
);

command("call <card-url> [text...]", "Send a message to any A2A agent, and stream its answer.", keyHelp)
  .option("-f, --file <path>", "attach a file (may be repeated)", (path, paths: string[] = []) => [
    ...paths,
    path,
  ])
  .option("--task <id>", "answer this task's question; with no message, follow it")
  .option("--context <id>", "go on with this conversation")
  .action(async (url, words, options) =>
    (await import("./cli/call/call")).call(url, words.join(" "), options),
  );

command("doctor <card-url>", "Say what a caller of this agent would run into.", keyHelp)
  .option("--message <text>", "what to send, as one real task, to see if streams flow", "Count from 1 to 30.")
  .option("--no-send", "start no task, and leave streams unchecked")
  .action(async (url, options) => (await import("./cli/doctor/doctor")).doctor(url, options));

command(
  "connect <url-or-file>",
  "Do a connected agent's work here, with a module's file or a local A2A server.",
  "Berth's address goes in BERTH_URL, and the agent's token in BERTH_CONNECTOR_TOKEN. SIGTERM hands over and exits.",
)
  .option("--watch", "load the module again when one of its files changes")
  .option("--turns <count>", "the most turns to run at once", "50")
  .action(async (target, options) => (await import("./cli/connect/connect")).connect(target, options));

command("export", "Print the workspace's agents as YAML, with no secret in it.", tokenHelp).action(
  async (options) => (await import("./cli/export")).exportWorkspace(options),
);

command("apply <file>", "Make the workspace what a berth.yaml says, wholly or not at all.", tokenHelp)
  .option("--dry-run", "show the plan, and change nothing")
  .option("--prune", "also delete what the file lacks")
  .action(async (file, options) => (await import("./cli/apply/apply")).apply(file, options));

command(
  "eval <handle>",
  "Run an agent's test cases.",
  `Exits with 1 if one fails: on the draft, if there is one. ${tokenHelp}`,
)
  .option("--live", "try only the live version")
  .option("--draft", "try only the draft")
  .option("--judge <provider/model>", "the model that judges rubrics, if not the agent's own")
  .option("--junit <file>", "also write the results as JUnit XML")
  .action(async (handle, options) => (await import("./cli/eval/eval")).evaluate(handle, options));

command("backup <file>", "Write the whole store to a file.", "With the embedded store, stop Berth first.")
  .option("--force", "replace the file if it exists")
  .action(async (file, options) => (await import("./cli/backup")).backup(file, options));

command(
  "restore <file>",
  "Fill an empty store from a backup.",
  `It needs the backup's BERTH_SECRET. ${whileStopped}`,
).action(async (file, options) => (await import("./cli/backup")).restore(file, options));

command(
  "check",
  "Verify the books: balances, holds, refunds and event logs.",
  "Exits with 1 on a breach.",
).action(async (options) => (await import("./cli/maintain")).check(options));

command(
  "reset-link <email>",
  "Make a one-time link with which somebody sets a new password.",
  "Using it ends the account's sessions and API tokens.",
).action(async (email, options) => (await import("./cli/maintain")).resetLink(email, options));

command("reset-password <email>", "Give an account a new password, and end its sessions and API tokens.")
  .option("--stdin", "read the password from standard input, rather than making one up")
  .action(async (email, options) => (await import("./cli/maintain")).resetPassword(email, options));

command(
  "rotate-secret",
  "Encrypt every stored credential with a new BERTH_SECRET.",
  `Put the new one in BERTH_NEW_SECRET, unless Berth keeps the secret in its data folder. ${whileStopped}`,
).action(async (options) => (await import("./cli/rotate-secret")).rotateSecret(options));

command("rotate-signing-keys", "Sign Cards and tokens with new keys from now on.")
  .option("--discard-old", "stop accepting what the old keys signed, as after a leak")
  .action(async (options) => (await import("./cli/maintain")).rotateSigningKeys(options));

await exitAfter(() => berth.parseAsync());
