import { ChevronsUpDown, LogOut, Plus, UserRound } from "lucide-react";
import { useRouter } from "next/navigation";
import { useState } from "react";
import { useSignOut } from "../_auth/sign-in";
import { useAction, useApi } from "../_data/api";
import { reloadAt, useSession } from "../_data/session";
import { Menu, MenuChoice, MenuItem } from "../_ui/menu";
import { mayLeave } from "../_ui/use-leave-warning";
import { NewWorkspaceDialog } from "./new-workspace-dialog";
import { applyTheme, currentTheme, themes } from "./theme";

export function WorkspaceMenu() {
  const api = useApi();
  const { me, workspace } = useSession();
  const [creating, setCreating] = useState(false);
  const switchTo = useAction(async (workspaceId: string) => {
    await api.switchWorkspace({ body: { workspaceId } });
    await reloadAt("/agents");
  });

  return (
    <>
      <Menu
        trigger={
          <button
            type="button"
            aria-label={`Workspace: ${workspace.name}`}
            className="bg-surface hover:bg-hover flex h-8.5 min-w-0 items-center gap-2 rounded-md border px-2.5 shadow-xs max-lg:ml-auto"
          >
            <span className="flex-1 truncate text-left font-medium">{workspace.name}</span>
            <ChevronsUpDown className="text-muted size-3.5" />
          </button>
        }
      >
        <MenuChoice
          label="Workspaces"
          value={workspace.id}
          options={Object.fromEntries(me.workspaces.map(({ id, name }) => [id, name]))}
          onChange={async (id) => id !== workspace.id && (await mayLeave()) && switchTo.mutate(id)}
        />
        <MenuItem icon={Plus} onSelect={() => setCreating(true)}>
          New workspace
        </MenuItem>
      </Menu>
      {creating && <NewWorkspaceDialog onClose={() => setCreating(false)} />}
    </>
  );
}

export function AccountMenu() {
  const { me } = useSession();
  const router = useRouter();
  const signOut = useSignOut();
  const [theme, setTheme] = useState(currentTheme);
  return (
    <Menu
      trigger={
        <button
          type="button"
          aria-label={`Account: ${me.email}`}
          className="text-soft hover:bg-hover flex shrink-0 items-center gap-2 rounded-md p-1.5"
        >
          <span className="bg-accent-wash text-accent grid size-6 shrink-0 place-items-center rounded-full">
            <UserRound className="size-3.5" />
          </span>
          <span className="truncate max-lg:hidden">{me.email}</span>
        </button>
      }
    >
      <MenuChoice
        label="Theme"
        value={theme}
        options={themes}
        onChange={(chosen) => {
          applyTheme(chosen);
          setTheme(chosen);
        }}
      />
      <MenuItem
        icon={UserRound}
        onSelect={async () => (await mayLeave()) && router.push("/settings/account")}
      >
        Your account
      </MenuItem>
      <MenuItem icon={LogOut} onSelect={async () => (await mayLeave()) && signOut.mutate()}>
        Sign out
      </MenuItem>
    </Menu>
  );
}
