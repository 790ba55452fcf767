import { ArrowRightLeft, SearchX } from "lucide-react";
import { useParams } from "next/navigation";
import { use } from "react";
import { Button } from "../_ui/button";
import { Empty, Skeleton } from "../_ui/empty";
import { useAction, useApi, useRead } from "./api";
import { reloadAt, SessionContext } from "./session";

/** Where the page's task or agent is in another of the reader's workspaces, it offers to go there. */
export function NotFound() {
  const api = useApi();
  const session = use(SessionContext);
  const { id = "" } = useParams<{ id?: string }>();
  const { data: home, isLoading } = useRead(
    "locate",
    { params: { id } },
    { enabled: id !== "", staleTime: "static" },
  );
  const switchTo = useAction(async (workspaceId: string) => {
    await api.switchWorkspace({ body: { workspaceId } });
    await reloadAt(location.pathname + location.search);
  });

  if (isLoading) return <Skeleton />;
  if (!home || home.id === session?.workspace.id) {
    return (
      <Empty icon={SearchX} title="Not found">
        It may have been deleted, or belong to a workspace that you are not in.
      </Empty>
    );
  }
  return (
    <Empty
      icon={ArrowRightLeft}
      title="This is in another of your workspaces"
      action={
        <Button variant="primary" busy={switchTo.isPending} onClick={() => switchTo.mutate(home.id)}>
          Switch workspace
        </Button>
      }
    >
      It belongs to {home.name}, and you are in {session?.workspace.name}.
    </Empty>
  );
}
