"use client";

import { QueryCache, QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { statusOf } from "./errors";
import { sessionEnding } from "./session";

function createQueryClient() {
  const client: QueryClient = new QueryClient({
    defaultOptions: {
      // Berth is often on this very machine, where being offline means nothing.
      queries: {
        networkMode: "always",
        retry(count, error) {
          const status = statusOf(error) ?? 500;
          if (status === 401) return client.isMutating({ mutationKey: sessionEnding }) > 0;
          return status >= 500 && count < 2;
        },
      },
      mutations: { networkMode: "always" },
    },
    queryCache: new QueryCache({
      onError(error, { queryKey }) {
        // The session has ended. Asking who is signed in leads to the sign-in page.
        if (statusOf(error) === 401 && queryKey[0] !== "getMe") {
          void client.invalidateQueries({ queryKey: ["getMe"] });
        }
      },
    }),
  });
  return client;
}

export function DataProvider({ children }: { children: ReactNode }) {
  const [client] = useState(createQueryClient);
  return <QueryClientProvider client={client}>{children}</QueryClientProvider>;
}
