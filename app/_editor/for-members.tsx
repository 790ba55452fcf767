import { Eye } from "lucide-react";
import { Card } from "../_ui/card";
import { Empty } from "../_ui/empty";

/** In place of the editor, for a viewer who was sent its link. */
export function ForMembers() {
  return (
    <Card flush>
      <Empty icon={Eye} title="Viewers cannot change agents">
        Ask an owner of this workspace to make you a member.
      </Empty>
    </Card>
  );
}
