import { useRead } from "../_data/api";
import { CodeBlock } from "../_ui/copy";

const forShell = (text: string) => (/^[\w:/.-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`);

/** Without a token, it shows where one goes. */
export function ConnectCommand({ token, onCopy }: { token?: string; onCopy?: (text: string) => void }) {
  const url = useRead("getInstance", {}).data?.callersUrl.replace(/\/api$/, "");
  if (!url) return null;
  const command = `BERTH_URL=${forShell(url)} \\
BERTH_CONNECTOR_TOKEN=${token ?? "YOUR_TOKEN"} \\
berth connect agent.ts --watch`;
  return (
    <div className="space-y-2">
      <CodeBlock wrap label="Command" code={command} onCopy={() => onCopy?.(command)} />
      <p className="text-muted text-xs">
        In place of <code className="font-mono">agent.ts</code>, give your module's file, or the URL of an A2A
        server such as <code className="font-mono">http://localhost:8000</code>.
      </p>
    </div>
  );
}
