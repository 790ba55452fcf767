import { useAction, useApi } from "../_data/api";
import * as codecs from "../_forms/codecs";
import { TextField } from "../_forms/fields";
import { FormDialog } from "../_forms/form-dialog";
import { Button } from "../_ui/button";
import type { KeyDialogProps } from "./key-dialogs";

export function IssuerDialog({ target, onSaved, onClose }: KeyDialogProps & { onSaved: () => void }) {
  const api = useApi();
  const params = { id: target.id };
  const { issuer = "", jwksUrl = "", subject = null, audience } = target.trustedIssuer ?? {};
  const distrust = useAction(
    () => api.distrustIssuer({ params }).then(onClose),
    "The issuer is no longer trusted.",
  );
  return (
    <FormDialog
      title={`Trusted issuer of ${target.name}`}
      description="The key accepts JWTs from your own identity provider. Berth makes the audience that they must name."
      action="Save"
      values={{ issuer, jwksUrl, subject }}
      onSubmit={(body) => api.trustIssuer({ params, body })}
      onDone={onSaved}
      onClose={onClose}
    >
      <TextField name="issuer" label="Issuer" hint="The token's iss, exactly." />
      <TextField name="jwksUrl" label="JWKS URL" type="url" />
      <TextField
        name="subject"
        label="Subject"
        codec={codecs.optional(codecs.text)}
        hint="A token with this sub stands in for the key. Leave it empty, and the issuer only vouches for end users."
      />
      {audience && (
        <Button small variant="danger" busy={distrust.isPending} onClick={() => distrust.mutate()}>
          Stop trusting it
        </Button>
      )}
    </FormDialog>
  );
}
