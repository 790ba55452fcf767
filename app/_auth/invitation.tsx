"use client";

import { useParams } from "next/navigation";
import type { OutputOf } from "@/lib/api-client";
import type { Instance, Me } from "@/lib/contracts/accounts";
import { useAction, useApi, useRead } from "../_data/api";
import { messageOf } from "../_data/errors";
import { reloadAt } from "../_data/session";
import { Doorway } from "../_shell/doorway";
import { Button } from "../_ui/button";
import { Callout } from "../_ui/callout";
import { Entrance } from "./entrance";
import { OutsideSignIns } from "./outside-sign-ins";
import { useSignOut } from "./sign-in";
import { SignInInstead, SignUpForm } from "./sign-up-form";

export const Invitation = () => (
  <Entrance>{(instance, me) => <InvitationPage instance={instance} me={me} />}</Entrance>
);

function InvitationPage({ instance, me }: { instance: Instance; me: Me | undefined }) {
  const { token } = useParams<{ token: string }>();
  // Read once: asking again would empty the form, or find the invitation spent as it is accepted.
  const { data: invitation, error } = useRead(
    "previewInvitation",
    { body: { token } },
    { staleTime: "static" },
  );

  if (error) {
    return (
      <Doorway
        title="This invitation cannot be used"
        description={messageOf(error)}
        footer={
          me ? (
            <a href="/agents" className="link">
              Go to the dashboard
            </a>
          ) : (
            <SignInInstead />
          )
        }
      />
    );
  }
  if (!invitation) return null;

  const here = `/invite/${token}`;
  return (
    <Doorway
      title={`Join ${invitation.workspaceName}`}
      description={`You are invited as ${invitation.role === "owner" ? "an" : "a"} ${invitation.role}.`}
      footer={me ? `Signed in as ${me.email}` : <SignInInstead next={here} />}
    >
      {me ? (
        <Accept token={token} invitation={invitation} me={me} />
      ) : (
        <>
          <SignUpForm email={invitation.email ?? ""} invitation={token} />
          <OutsideSignIns providers={instance.signInProviders} next={here} />
        </>
      )}
    </Doorway>
  );
}

type Offer = OutputOf<"previewInvitation">;

/** Why this account cannot accept. */
function obstacle({ email, workspaceId }: Offer, me: Me): string | undefined {
  if (email && email !== me.email) return `This invitation is for ${email}`;
  if (me.workspaces.some(({ id }) => id === workspaceId)) return "You are already a member of this workspace";
}

function Accept({ token, invitation, me }: { token: string; invitation: Offer; me: Me }) {
  const api = useApi();
  const signOut = useSignOut(`/invite/${token}`);
  const accept = useAction(async () => {
    await api.acceptInvitation({ body: { token } });
    await reloadAt("/agents");
  });
  const problem = obstacle(invitation, me);

  return (
    <div className="grid gap-2">
      {problem ? (
        <Callout tone="warn" title={problem} />
      ) : (
        <Button variant="primary" busy={accept.isPending} onClick={() => accept.mutate()}>
          Accept invitation
        </Button>
      )}
      <Button
        variant={problem ? "primary" : "secondary"}
        busy={signOut.isPending}
        onClick={() => signOut.mutate()}
      >
        Sign out and switch account
      </Button>
    </div>
  );
}
