import { Body } from "../_content/body";
import { useRead } from "../_data/api";
import { Loaded } from "../_data/loaded";
import { CodeBlock } from "../_ui/copy";
import { formatJson } from "../_ui/format";
import { Time } from "../_ui/time";

/** The Card that the caller last fetched while the inspector was on, or failing that the one it would get now. */
export function CallerCard({ keyId }: { keyId: string }) {
  const params = { id: keyId };
  const recorded = useRead("listExchanges", { params, query: { kind: "card" } });
  const current = useRead("getKeyCard", { params });
  const fetched = recorded.data?.items.find(({ record }) => record.status === 200);
  const reply = fetched?.record.frames.findLast(({ direction }) => direction === "out");

  return (
    <div className="space-y-2">
      {fetched && reply ? (
        <>
          <p className="text-muted">
            As the caller fetched it, <Time at={fetched.createdAt} />.
          </p>
          <Body startFormatted label="Card JSON" text={reply.text} />
        </>
      ) : (
        <>
          <p className="text-muted">
            No fetch of the Card was recorded. This is what the caller would get now.
          </p>
          <Loaded query={current}>
            {(card) => <CodeBlock wrap label="Card JSON" code={formatJson(card)} />}
          </Loaded>
        </>
      )}
    </div>
  );
}
