import type { SessionSummary } from "@/lib/contracts/accounts";
import { useApi, usePages } from "../_data/api";
import { List } from "../_data/loaded";
import { useSession } from "../_data/session";
import { FormDialog } from "../_forms/form-dialog";
import { RemoveButton } from "../_forms/remove-button";
import { Badge } from "../_ui/badge";
import { Card } from "../_ui/card";
import { Opener } from "../_ui/opener";
import { actionsColumn, Table, TwoLines } from "../_ui/table";
import { Time } from "../_ui/time";

const nameOf = ({ client }: SessionSummary) => client || "Unknown browser";

export function Sessions() {
  const api = useApi();
  const { signInProviders } = useSession().instance;
  const wayIn = ({ provider }: SessionSummary) =>
    provider === "credentials" ? "Password" : signInProviders.find(({ id }) => id === provider)?.name;

  const endOthersDialog = (close: () => void) => (
    <FormDialog
      danger
      title="Sign out everywhere else?"
      description="Every other session ends at once. Your API tokens go on working."
      action="Sign out everywhere else"
      onSubmit={() => api.endOtherSessions()}
      onClose={close}
    />
  );

  return (
    <Card
      flush
      title="Sessions"
      description="Where you are signed in. End any that you do not know."
      actions={
        <Opener small dialog={endOthersDialog}>
          Sign out everywhere else
        </Opener>
      }
    >
      <List query={usePages("listSessions", {})} empty={null}>
        {(sessions) => (
          <Table
            label="Sessions"
            rows={sessions}
            columns={[
              {
                name: "Browser",
                grow: true,
                cell: (session) => (
                  <TwoLines
                    below={
                      <>
                        Signed in <Time at={session.createdAt} />
                      </>
                    }
                  >
                    <span className="wrap-anywhere whitespace-normal">{nameOf(session)}</span>
                  </TwoLines>
                ),
              },
              { name: "Signed in with", from: "sm", cell: wayIn },
              {
                name: "Last used",
                cell: ({ current, lastUsedAt }) =>
                  current ? <Badge tone="good">This one</Badge> : <Time at={lastUsedAt} />,
              },
              actionsColumn((session: SessionSummary) => (
                <RemoveButton
                  verb="End"
                  name={session.current ? "this session" : `the session of ${nameOf(session)}`}
                  consequence={
                    session.current ? "You are signed out here." : "That browser is signed out at once."
                  }
                  onRemove={() => api.endSession({ params: { id: session.id } })}
                />
              )),
            ]}
          />
        )}
      </List>
    </Card>
  );
}
