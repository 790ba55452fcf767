import { Pencil } from "lucide-react";
import type { ReactNode } from "react";
import { RemoveButton } from "../_forms/remove-button";
import { Opener } from "../_ui/opener";
import { ConnectionTest, type Tester } from "./connection-test";

interface ActionsProps extends Tester {
  editDialog: (close: () => void) => ReactNode;
  onDelete: () => Promise<unknown>;
}

export function ConnectionActions({ editDialog, onDelete, ...tester }: ActionsProps) {
  const { name } = tester;
  return (
    <>
      <Opener
        small
        aria-label={`Test ${name}`}
        dialog={(close) => <ConnectionTest {...tester} onClose={close} />}
      >
        Test
      </Opener>
      <Opener
        small
        variant="ghost"
        icon={Pencil}
        title="Edit"
        aria-label={`Edit ${name}`}
        dialog={editDialog}
      />
      <RemoveButton
        verb="Delete"
        name={name}
        consequence="Its stored credentials go with it. One that an agent uses cannot be deleted."
        onRemove={onDelete}
      />
    </>
  );
}
