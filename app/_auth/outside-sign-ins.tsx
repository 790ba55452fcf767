import { signIn } from "next-auth/react";
import type { Instance } from "@/lib/contracts/accounts";
import { Button } from "../_ui/button";

export function OutsideSignIns({
  providers,
  next,
}: {
  providers: Instance["signInProviders"];
  next: string;
}) {
  if (providers.length === 0) return null;
  return (
    <div className="grid gap-2 border-t pt-5">
      {providers.map(({ id, name }) => (
        <Button key={id} onClick={() => signIn(id, { callbackUrl: next })}>
          Continue with {name}
        </Button>
      ))}
    </div>
  );
}
