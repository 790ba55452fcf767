import { useQuery } from "@tanstack/react-query";
import { useId, type ReactNode } from "react";
import { Loaded } from "../_data/loaded";
import { Badge } from "../_ui/badge";
import { Callout } from "../_ui/callout";
import { Dialog } from "../_ui/dialog";
import { plural } from "../_ui/format";

export interface Tester {
  name: string;
  /** What the server offers. */
  noun: string;
  /** Resolves with the names of those, or with what went wrong. */
  test: () => Promise<string[] | string>;
  /** A further test, shown below the result. */
  next?: (offers: string[]) => ReactNode;
}

export function ConnectionTest({ name, noun, test, next, onClose }: Tester & { onClose: () => void }) {
  const result = useQuery({
    queryKey: ["connection test", useId()],
    queryFn: test,
    staleTime: "static",
    gcTime: 0,
  });
  return (
    <Dialog title={`Test of ${name}`} onClose={onClose}>
      <Loaded query={result}>
        {(found) =>
          typeof found === "string" ? (
            <Callout tone="bad" title="The connection failed">
              {found}
            </Callout>
          ) : (
            <>
              <Callout tone="good" title={`Connected. It offers ${plural(found.length, noun)}.`} />
              <p className="flex flex-wrap gap-1.5 empty:hidden">
                {found.map((offer) => (
                  <Badge key={offer}>{offer}</Badge>
                ))}
              </p>
            </>
          )
        }
      </Loaded>
      {result.data !== undefined && next?.(typeof result.data === "string" ? [] : result.data)}
    </Dialog>
  );
}
