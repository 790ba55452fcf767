"use client";

import { useSearchParams } from "next/navigation";
import type { Instance } from "@/lib/contracts/accounts";
import { Doorway } from "../_shell/doorway";
import { Callout } from "../_ui/callout";
import { Entrance } from "./entrance";
import { OutsideSignIns } from "./outside-sign-ins";
import { SignInInstead, SignUpForm } from "./sign-up-form";

export const SignUp = () => <Entrance>{(instance) => <SignUpPage {...instance} />}</Entrance>;

function SignUpPage({ signup, hasAccounts, signInProviders }: Instance) {
  const setup = useSearchParams().get("setup") ?? undefined;
  const first = !hasAccounts;

  return (
    <Doorway
      title="Create your account"
      description={
        first
          ? "The first account is this Berth's admin."
          : "Host agents, hand out keys, and watch the tasks."
      }
      footer={!first && <SignInInstead />}
    >
      {signup === "open" || (first && setup) ? (
        <>
          <SignUpForm setup={setup} />
          {signup === "open" && <OutsideSignIns providers={signInProviders} next="/agents" />}
        </>
      ) : (
        <Callout tone="info" title="Sign-up is by invitation">
          {first
            ? "Open the set-up link that Berth printed when it started."
            : "Ask a workspace's owner for an invitation link."}
        </Callout>
      )}
    </Doorway>
  );
}
