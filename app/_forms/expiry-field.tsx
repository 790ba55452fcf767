import * as codecs from "./codecs";
import { TextField } from "./fields";

export function ExpiryField({ hint }: { hint: string }) {
  const codec = codecs.optional(codecs.localTime);
  return <TextField name="expiresAt" label="Expires" type="datetime-local" codec={codec} hint={hint} />;
}
