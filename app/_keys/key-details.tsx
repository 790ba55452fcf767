import { formatMicroUsd } from "@/lib/money";
import { budgetFacts } from "../_customers/budget";
import { CustomerLink } from "../_customers/customer-choice";
import { Facts } from "../_ui/card";
import { CopyField, CopyId } from "../_ui/copy";
import { Dialog } from "../_ui/dialog";
import { formatCount, formatMoment } from "../_ui/format";
import type { KeyDialogProps } from "./key-dialogs";

export function KeyDetails({ target: key, onClose }: KeyDialogProps) {
  const moment = (at: string | null) => at && formatMoment(at);
  return (
    <Dialog title={key.name} description="The key's id is also its OAuth client id." onClose={onClose}>
      <Facts
        facts={{
          Id: <CopyId id={key.id} name="key id" />,
          Secret: <code className="font-mono text-xs">{key.hint}</code>,
          "Old secret works until": moment(key.previousSecretExpiresAt),
          Customer: key.customerId && <CustomerLink id={key.customerId} />,
          Spent: formatMicroUsd(key.spentMicroUsd),
          "Held for open tasks": formatMicroUsd(key.heldMicroUsd),
          ...budgetFacts(key.budget),
          "Requests a minute":
            key.requestsPerMinute === null ? "No limit" : formatCount(key.requestsPerMinute),
          Skills: key.skillIds.join(", ") || "All",
          "Chat link":
            key.status !== "revoked" && key.chatLinkCreatedAt && `Made ${moment(key.chatLinkCreatedAt)}`,
          "Allowed origins": key.allowedOrigins.join(", "),
          Issued: moment(key.createdAt),
          "Last used": moment(key.lastUsedAt) ?? "Never",
          Expires: moment(key.expiresAt),
          Revoked: moment(key.revokedAt),
          "Trusted issuer": key.trustedIssuer?.issuer,
          Subject: key.trustedIssuer?.subject,
        }}
      />
      {key.trustedIssuer && <CopyField label="Audience" value={key.trustedIssuer.audience} />}
    </Dialog>
  );
}
