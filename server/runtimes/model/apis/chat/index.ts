/**
 * Chat Completions, as OpenAI, Azure and the servers that imitate them speak it. Most calls go this way, so Berth
 * makes them itself: the SDK pipes a reply through seven web streams, which cost more than all the rest of a task.
 */
import { picturesAndPdf, type Api } from "../api";
import { bodyOf } from "./request";

export const chat: Api<{ body: object }> = {
  name: "chat",
  fileTypes: [...picturesAndPdf, "image/*", "audio/wav", "audio/mpeg", "audio/mp3"],
  hasFilesInResults: false,
  async load(access) {
    const { send } = await import("./send");
    return { doStream: async (request) => ({ stream: await send(access, request) }) };
  },
  shape: (options, target) => ({ body: bodyOf(options, target) }),
};
