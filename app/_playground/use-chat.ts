import { useEffect, useState, useSyncExternalStore } from "react";
import { useApi } from "../_data/api";
import { useSession } from "../_data/session";
import { createA2aClient } from "./a2a";
import { Chat } from "./chat";
import { shelfIn } from "./shelf";

/** This tab's conversation with an agent, over a token of its playground key. */
export function useChat(agentId: string) {
  const api = useApi();
  const { me } = useSession();
  const [chat] = useState(() => {
    const getToken = async () => (await api.openPlayground({ params: { id: agentId } })).token;
    return new Chat(
      createA2aClient("/api/a2a/rpc", getToken),
      shelfIn(sessionStorage, `playground ${me.id} ${agentId}`),
    );
  });
  useEffect(() => {
    chat.resume();
    return () => chat.leave();
  }, [chat]);
  return [useSyncExternalStore(chat.subscribe, () => chat.state), chat] as const;
}
