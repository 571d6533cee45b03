"use client";
import { FolderOpen } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Names } from "@/components/admin/names";
import { RowActions } from "@/components/admin/row-actions";
import type { Item } from "@/components/api/client";
import { useApiList } from "@/components/api/hooks";
import { Card, Facts } from "@/components/ui/card";
import { plural } from "@/components/ui/format";
import { Page } from "@/components/ui/page";
import { EmptyState, QueryView } from "@/components/ui/states";
import { EditorsDialog } from "./editors-dialog";

type Project = Item<"GET /portal/projects">;

function ProjectCard({ project, onEdit }: { project: Project; onEdit(): void }): ReactNode {
  const { project: name, scripts, users, roles } = project;
  return (
    <Card
      title={name}
      description={plural(scripts, "script")}
      actions={<RowActions name={name} onEdit={onEdit} />}
    >
      <Facts
        facts={{
          "Edited by users": <Names names={users} none="None" />,
          "Edited by roles": <Names names={roles} none="None" />,
        }}
      />
    </Card>
  );
}

export function ProjectsPage(): ReactNode {
  const projects = useApiList("GET /portal/projects", {});
  const [editing, setEditing] = useState<Project>();
  const empty = (
    <EmptyState icon={FolderOpen} title="No projects yet">
      A project begins with the first script that names it.
    </EmptyState>
  );
  return (
    <Page
      title="Projects"
      description="A project’s editors share its scripts. Nobody gains another’s roles, or results that their own personas could not reach."
    >
      <QueryView query={projects} empty={empty}>
        {(rows) => (
          <div className="grid gap-4 lg:grid-cols-2">
            {rows.map((row) => (
              <ProjectCard key={row.project} project={row} onEdit={() => setEditing(row)} />
            ))}
          </div>
        )}
      </QueryView>
      {editing && <EditorsDialog shown={editing} onClose={() => setEditing(undefined)} />}
    </Page>
  );
}
