import { signIn } from "next-auth/react";
import { useApi } from "../_data/api";
import { useSession } from "../_data/session";
import { useFilters } from "../_data/use-filters";
import { FormDialog } from "../_forms/form-dialog";
import { Badge } from "../_ui/badge";
import { Button } from "../_ui/button";
import { Card } from "../_ui/card";
import { Opener } from "../_ui/opener";

export function Identities() {
  return useSession().instance.signInProviders.map((provider) => (
    <Identity key={provider.id} {...provider} />
  ));
}

function Identity({ id, name }: { id: string; name: string }) {
  const api = useApi();
  const { me } = useSession();
  // The server puts these in the URL once the provider has said who signed in there.
  const offer = useFilters(["connect", "as", "proof"]);
  const { connect, as, proof } = offer.values;

  const disconnectDialog = (close: () => void) => (
    <FormDialog
      danger
      title={`Disconnect ${name}?`}
      description="It will no longer sign you in, and your other sessions that came in by it end."
      action="Disconnect"
      onSubmit={() => api.disconnectIdentity({ params: { provider: id } })}
      onClose={close}
    />
  );

  return (
    <>
      <Card
        title={name}
        description={`Sign in with ${name}, in place of a password.`}
        actions={
          me.identities.includes(id) ? (
            <>
              <Badge tone="good">Connected</Badge>
              <Opener small aria-label={`Disconnect ${name}`} dialog={disconnectDialog}>
                Disconnect
              </Opener>
            </>
          ) : (
            <Button small onClick={() => signIn(id, { callbackUrl: "/settings/account" })}>
              Connect {name}
            </Button>
          )
        }
      />
      {connect === id && proof && (
        <FormDialog
          title={`Connect ${name}?`}
          description={`Whoever can sign in there${as ? ` as ${as}` : ", as you just did,"} will be signed in here as ${me.email}.`}
          action="Connect"
          onSubmit={() => api.connectIdentity({ body: { proof } })}
          onClose={offer.clear}
        />
      )}
    </>
  );
}
