"use client";

import { useParams } from "next/navigation";
import { useAction, useApi, useRead } from "../_data/api";
import { messageOf } from "../_data/errors";
import { reloadAt } from "../_data/session";
import { Doorway } from "../_shell/doorway";
import { Button } from "../_ui/button";
import { OutsideSignIns } from "./outside-sign-ins";
import { SignInInstead, SignUpForm } from "./sign-up-form";

export function Invitation() {
  const { token } = useParams<{ token: string }>();
  const api = useApi();
  // Read once: asking again would empty the form, or find the invitation spent as it is accepted.
  const { data: invitation, error } = useRead(
    "previewInvitation",
    { body: { token } },
    { staleTime: "static" },
  );
  const { data: me, isFetched } = useRead("getMe", {});
  const accept = useAction(async () => {
    await api.acceptInvitation({ body: { token } });
    await reloadAt("/agents");
  });

  if (error) {
    return (
      <Doorway
        title="This invitation cannot be used"
        description={messageOf(error)}
        footer={<SignInInstead />}
      />
    );
  }
  if (!invitation || !isFetched) return null;

  const here = `/invite/${token}`;
  return (
    <Doorway
      title={`Join ${invitation.workspaceName}`}
      description={`You are invited as ${invitation.role === "owner" ? "an" : "a"} ${invitation.role}.`}
      footer={me ? `Signed in as ${me.email}` : <SignInInstead next={here} />}
    >
      {me ? (
        <Button variant="primary" busy={accept.isPending} onClick={() => accept.mutate()}>
          Accept invitation
        </Button>
      ) : (
        <>
          <SignUpForm email={invitation.email ?? ""} invitation={token} />
          <OutsideSignIns next={here} />
        </>
      )}
    </Doorway>
  );
}
