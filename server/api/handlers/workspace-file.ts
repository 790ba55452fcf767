import { z } from "zod";
import type { JsonObject } from "@/lib/content";
import { authoredFile, type workspaceFileRoutes } from "@/lib/contracts/workspace-file";
import { attachment } from "../attachment";
import type { ApiDeps, Handlers } from "../handler";
import { applyFile } from "../workspace-file/apply";
import { exportWorkspace } from "../workspace-file/export";
import { readWorkspace } from "../workspace-file/read-workspace";

/** In a file, an unknown field is an error. */
const fileSchema = () =>
  z.toJSONSchema(authoredFile.meta({ title: "berth.yaml" }), {
    io: "input",
    target: "draft-7",
    override({ zodSchema, jsonSchema }) {
      if (zodSchema instanceof z.ZodObject) jsonSchema.additionalProperties = false;
    },
  }) as JsonObject;

export function workspaceFileHandlers(deps: ApiDeps): Handlers<typeof workspaceFileRoutes> {
  const { db, secrets } = deps;
  return {
    async exportWorkspace({ actor }) {
      const workspace = await db.$transaction((tx) => readWorkspace(tx, secrets, actor.workspaceId), {
        isolationLevel: "RepeatableRead",
      });
      return attachment(exportWorkspace(workspace), "berth.yaml", "application/yaml");
    },
    applyFile: ({ actor, body, warn }) => applyFile(deps, actor, body, warn),
    getFileSchema: fileSchema,
  };
}
