import { useWatch } from "react-hook-form";
import type { McpServer } from "@/lib/contracts/mcp-servers";
import { isSameAddress } from "@/lib/address";
import { useApi } from "../_data/api";
import * as codecs from "../_forms/codecs";
import { CheckField, ChoicesField, FieldRow, TextField } from "../_forms/fields";
import { FormDialog } from "../_forms/form-dialog";

const valuesOf = (server?: McpServer) => ({
  name: server?.name ?? "",
  url: server?.url ?? "",
  headers: null as Record<string, string> | null,
  keepHeaders: server?.headerNames ?? [],
  oauth: !!server?.auth,
  auth: {
    clientId: server?.auth?.clientId ?? "",
    clientSecret: "",
    tokenUrl: server?.auth?.tokenUrl ?? "",
    scope: server?.auth?.scope ?? "",
  },
});

type Values = ReturnType<typeof valuesOf>;

/** A stored secret goes only where it went before, so any other change needs it typed again. */
function keepsClient({ url, auth }: Pick<Values, "url" | "auth">, server?: McpServer) {
  const saved = valuesOf(server);
  const fields = ["clientId", "clientSecret", "tokenUrl", "scope"] as const;
  return (
    saved.oauth &&
    URL.canParse(url) &&
    isSameAddress(url, saved.url) &&
    fields.every((name) => auth[name].trim() === saved.auth[name])
  );
}

function bodyOf({ headers, oauth, auth, ...fields }: Values, server?: McpServer) {
  const client = {
    ...auth,
    type: "oauth" as const,
    tokenUrl: auth.tokenUrl.trim() || undefined,
    scope: auth.scope.trim() || undefined,
  };
  const body = { ...fields, headers: headers ?? undefined };
  if (!oauth) return server?.auth ? { ...body, auth: null } : body;
  return keepsClient({ url: fields.url, auth }, server) ? body : { ...body, auth: client };
}

function ClientFields({ server }: { server?: McpServer }) {
  const [oauth, url, auth] = useWatch<Values, ["oauth", "url", "auth"]>({ name: ["oauth", "url", "auth"] });
  if (!oauth) return null;
  const again = server?.auth && !auth.clientSecret && "Type it again to save this change.";
  return (
    <>
      <FieldRow>
        <TextField name="auth.clientId" label="Client ID" />
        <TextField
          name="auth.clientSecret"
          label="Client secret"
          type="password"
          autoComplete="new-password"
          hint={
            keepsClient({ url, auth }, server)
              ? "Leave it empty to keep the stored one."
              : again || "Stored encrypted, and never shown again."
          }
        />
      </FieldRow>
      <FieldRow>
        <TextField
          name="auth.tokenUrl"
          label="Token URL"
          type="url"
          hint="Optional. By default, the one that the server names."
        />
        <TextField name="auth.scope" label="Scope" hint="Optional. By default, what the server asks for." />
      </FieldRow>
    </>
  );
}

export function McpServerDialog({ server, onClose }: { server?: McpServer; onClose: () => void }) {
  const api = useApi();
  const stored = server?.headerNames ?? [];
  return (
    <FormDialog
      title={server ? `Edit ${server.name}` : "Add an MCP server"}
      action={server ? "Save" : "Add server"}
      values={valuesOf(server)}
      onClose={onClose}
      onSubmit={(values) => {
        const body = bodyOf(values, server);
        return server
          ? api.updateMcpServer({ params: { id: server.id }, body })
          : api.createMcpServer({ body });
      }}
    >
      <TextField name="name" label="Name" />
      <TextField
        name="url"
        label="URL"
        type="url"
        placeholder="https://tools.example.com/mcp"
        hint="Its streamable HTTP or SSE endpoint."
      />
      <TextField
        name="headers"
        label="Headers"
        rows={3}
        mono
        placeholder="Authorization: Bearer …"
        codec={codecs.optional(codecs.headers)}
        hint={
          stored.length > 0
            ? "One on each line. They are added to the stored ones, and replace those of the same name."
            : "Optional, one on each line. Stored encrypted, and never shown again."
        }
      />
      {stored.length > 0 && (
        <ChoicesField
          name="keepHeaders"
          label="Stored headers to keep"
          options={stored.map((name) => [name, name])}
          hint="They do not follow the URL to another address."
        />
      )}
      <CheckField name="oauth" label="Use OAuth client credentials" />
      <ClientFields server={server} />
    </FormDialog>
  );
}
