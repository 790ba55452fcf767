"use client";

import { useRouter, useSearchParams } from "next/navigation";
import { FirstSteps } from "../_agents/first-run";
import { templates } from "../_agents/templates";
import { useApi } from "../_data/api";
import { useSession } from "../_data/session";
import { buttonClass } from "../_ui/button";
import { Link } from "../_ui/link";
import { PageHeader } from "../_ui/page-header";
import { formOf } from "./agent-form";
import { Editor } from "./editor";
import { ForMembers } from "./for-members";

export function NewAgent() {
  const api = useApi();
  const { canEdit } = useSession();
  const router = useRouter();
  const templateId = useSearchParams().get("template");
  const header = <PageHeader back={{ href: "/agents", label: "Agents" }} title="New agent" />;
  if (!canEdit)
    return (
      <>
        {header}
        <ForMembers />
      </>
    );

  return (
    <>
      {header}
      <FirstSteps done={0} />
      <nav aria-label="Templates" className="flex flex-wrap items-center gap-2">
        <span className="text-muted mr-1">Start from</span>
        {templates.map(({ id, title, icon: Icon }) => (
          <Link
            key={id}
            replace
            href={`/agents/new?template=${id}`}
            aria-current={id === templateId}
            className={`${buttonClass({ small: true })} aria-[current=true]:border-accent aria-[current=true]:text-accent`}
          >
            <Icon />
            {title}
          </Link>
        ))}
      </nav>
      <Editor
        key={templateId}
        start={formOf(templates.find(({ id }) => id === templateId)?.values)}
        onSave={async (body) => {
          const { id } = await api.createAgent({ body });
          router.push(`/agents/${id}`);
        }}
      />
    </>
  );
}
