"use client";

import { useSearchParams } from "next/navigation";
import { useRead } from "../_data/api";
import { Loaded } from "../_data/loaded";
import { Doorway } from "../_shell/doorway";
import { Callout } from "../_ui/callout";
import { OutsideSignIns } from "./outside-sign-ins";
import { SignInInstead, SignUpForm } from "./sign-up-form";

export function SignUp() {
  const setup = useSearchParams().get("setup") ?? undefined;
  const instance = useRead("getInstance", {});
  const first = instance.data?.hasAccounts === false;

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
      <Loaded query={instance}>
        {({ signup }) =>
          signup === "open" || (first && setup) ? (
            <>
              <SignUpForm setup={setup} />
              {signup === "open" && <OutsideSignIns next="/agents" />}
            </>
          ) : (
            <Callout tone="info" title="Sign-up is by invitation">
              {first
                ? "Open the set-up link that Berth printed when it started."
                : "Ask a workspace's owner for an invitation link."}
            </Callout>
          )
        }
      </Loaded>
    </Doorway>
  );
}
