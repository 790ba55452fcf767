import { signIn } from "next-auth/react";
import { useRead } from "../_data/api";
import { Button } from "../_ui/button";

export function OutsideSignIns({ next }: { next: string }) {
  const providers = useRead("getInstance", {}).data?.signInProviders ?? [];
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
