import { useEffect, type ReactNode } from "react";
import type { Instance, Me } from "@/lib/contracts/accounts";
import { useRead } from "../_data/api";
import { Loaded } from "../_data/loaded";
import { pageAtPublicUrl } from "../_data/session";

/** Around each page that signs somebody in. `me` is whoever is signed in already. */
export function Entrance({ children }: { children: (instance: Instance, me: Me | undefined) => ReactNode }) {
  // Read once: asking again would empty a form.
  const instance = useRead("getInstance", {}, { staleTime: "static" });
  const { data: me, isFetched } = useRead("getMe", {}, { staleTime: "static" });
  const moveTo = isFetched && !me && instance.data && pageAtPublicUrl(instance.data);

  useEffect(() => {
    if (moveTo) location.replace(moveTo);
  }, [moveTo]);

  if (instance.isPending || !isFetched || moveTo) return null;
  return <Loaded query={instance}>{(instance) => children(instance, me)}</Loaded>;
}
