import { Doorway } from "./_shell/doorway";
import { LinkButton } from "./_ui/button";

export const metadata = { title: "Not found" };

export default function NotFound() {
  return (
    <Doorway title="There is no such page" description="The address may be mistyped, or out of date.">
      <LinkButton href="/agents" variant="primary">
        Go to your agents
      </LinkButton>
    </Doorway>
  );
}
