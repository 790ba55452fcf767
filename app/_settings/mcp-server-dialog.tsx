import type { McpServer } from "@/lib/contracts/mcp-servers";
import { useApi } from "../_data/api";
import * as codecs from "../_forms/codecs";
import { CheckField, TextField } from "../_forms/fields";
import { FormDialog } from "../_forms/form-dialog";

export function McpServerDialog({ server, onClose }: { server?: McpServer; onClose: () => void }) {
  const api = useApi();
  const { name = "", url = "", headerNames = [] } = server ?? {};
  const stored = headerNames.join(", ");
  return (
    <FormDialog
      title={server ? `Edit ${name}` : "Add an MCP server"}
      action={server ? "Save" : "Add server"}
      values={{ name, url, headers: null as Record<string, string> | null, forget: false }}
      onClose={onClose}
      onSubmit={({ headers, forget, ...values }) => {
        const body = { ...values, headers: headers ?? (forget ? null : undefined) };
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
        hint="Its streamable HTTP endpoint."
      />
      <TextField
        name="headers"
        label="Headers"
        rows={3}
        mono
        placeholder="Authorization: Bearer …"
        codec={codecs.optional(codecs.headers)}
        hint={
          stored
            ? `Stored: ${stored}. They are kept until you change the URL.`
            : "Optional, one on each line. Stored encrypted, and never shown again."
        }
      />
      {stored && <CheckField name="forget" label="Forget the stored headers" />}
    </FormDialog>
  );
}
