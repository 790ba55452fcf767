import type { playgroundRoutes } from "@/lib/contracts/playground";
import { playgroundKeyId } from "../../keys/issue-key";
import type { ApiDeps, Handlers } from "../handler";

export function playgroundHandlers(deps: ApiDeps): Handlers<typeof playgroundRoutes> {
  return {
    async openPlayground({ actor, id }) {
      const keyId = await playgroundKeyId(deps, actor, id);
      const sponsorId = actor.sessionId ?? actor.tokenId;
      const { token, expiresInSeconds } = await deps.signing.issueAccessToken({ keyId, sponsorId });
      return { keyId, token, expiresAt: new Date(Date.now() + expiresInSeconds * 1000) };
    },
  };
}
