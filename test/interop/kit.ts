// npx tsx test/interop/kit.ts FOLDER: runs the official compatibility kit, set up as docs/protocol.md says, against a new Berth.
import { once } from "node:events";
import { createServer } from "node:http";
import { join, resolve } from "node:path";
import { root, run } from "@/scripts/lib/steps.mjs";
import { cleanUp, freePort, spawnBerth } from "@/test/support/berth";
import { signUp } from "@/test/support/owner";

const kit = resolve(process.argv[2]);

// For the webhooks that the kit sets and never reads. For those that it reads, it has a listener of its own.
const sink = createServer((_request, response) => response.end());
await once(sink.listen(8765, "127.0.0.1"), "listening");
try {
  const berth = await spawnBerth({
    BERTH_MODULES_DIR: join(root, "test/support/protocol/modules"),
    BERTH_GRPC_PORT: await freePort(),
  });
  const owner = await signUp(berth.url);

  async function keyTo(replyWith: string) {
    // The kit refuses 0.3's fields, and uses a message id more than once.
    const protocol = { replyWith, olderVersions: false, deduplicateMessageIds: false };
    const agent = await owner.createAgent({
      runtime: { kind: "module", name: "compatibility-kit" },
      protocol,
    });
    return owner.issueKey(agent.id, { requestsPerMinute: null });
  }
  const [tasks, messages] = [await keyTo("task"), await keyTo("message")];

  const flags = ["-q", "-p", "kit_credentials", "--sut-host", tasks.cardUrl, "--webhook-host", "127.0.0.1"];
  process.exitCode = await run(
    join(kit, ".venv/bin/python"),
    ["-m", "pytest", "tests/compatibility", ...flags],
    {
      cwd: kit,
      env: {
        PYTHONPATH: join(import.meta.dirname, "python"),
        TASK_KEY: tasks.key,
        MESSAGE_KEY: messages.key,
      },
    },
  );
} finally {
  sink.close();
  await cleanUp();
}
