import { beforeAll, describe, expect, test } from "vitest";
import { startBerth } from "@/test/support/berth";
import { caller, userMessage } from "@/test/support/caller";
import { protocolSettings, scriptedAgent, type Scripted } from "@/test/support/protocol/scripted";

let scripted: Scripted;

beforeAll(async () => {
  scripted = await scriptedAgent((await startBerth(await protocolSettings())).url);
});

describe("an agent that answers with a Message", () => {
  const direct = () =>
    scripted.keyToVariant({ protocol: { replyWith: "message" }, priceMicroUsd: { perTask: 7 } });

  test("shows no task, and is billed once however often the message is sent", async () => {
    const key = await direct();
    const params = { message: userMessage("Hello"), configuration: { returnImmediately: true } };
    const reply = await caller(key).call("SendMessage", params);
    expect(reply.message).toMatchObject({
      parts: [{ text: "Hello" }],
      metadata: { berth: { receipt: { costMicroUsd: 7 } } },
    });
    expect(reply.message.taskId).toBeUndefined();
    expect(await caller(key).call("SendMessage", params)).toEqual(reply);

    expect(await caller(key).call("ListTasks")).toMatchObject({ tasks: [], totalSize: 0 });
    await expect(caller(key).getTask(reply.message.messageId)).rejects.toMatchObject({ code: -32001 });
    expect(await scripted.owner.api.getKey({ params: { id: key.id } })).toMatchObject({
      spentMicroUsd: 7,
      heldMicroUsd: 0,
    });
  });

  test("asks in a Message, is answered in the context, and fails with an error", async () => {
    const asking = caller(await direct());
    const send = (text: string, extra = {}) =>
      asking.call("SendMessage", { message: userMessage(text, extra) });
    const { message } = await send("/ask");
    expect(message.parts).toEqual([{ text: "Which one?" }]);
    expect((await send("/recall", { contextId: message.contextId })).message.parts).toEqual([
      { text: "1 earlier" },
    ]);
    await expect(send("/reject")).rejects.toMatchObject({ code: -32000, message: "Not today." });
    await expect(send("/throw")).rejects.toMatchObject({
      code: -32006,
      message: expect.stringContaining("The agent failed"),
    });
  });
});
