"use client";
import { useQuery } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Names } from "@/components/admin/names";
import { RowActions } from "@/components/admin/row-actions";
import { useEdit } from "@/components/api/edits";
import { useApiList } from "@/components/api/hooks";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Card, Facts } from "@/components/ui/card";
import { Consequences } from "@/components/ui/consequences";
import { ErrorNotice } from "@/components/ui/error-notice";
import { Page } from "@/components/ui/page";
import { QueryView } from "@/components/ui/states";
import { type Persona, PersonaDialog } from "./persona-dialog";
import { whatStops } from "./what-stops";

function Rules({ rules: { allow, deny } }: { rules: Persona["tools"] }): ReactNode {
  return (
    <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
      <Names names={allow} tone="success" none="None" />
      {deny.length > 0 && <span className="text-muted">and never</span>}
      <Names names={deny} tone="danger" />
    </div>
  );
}

function StoppedByDeletion({ persona }: { persona: Persona }): ReactNode {
  const stops = useQuery({
    queryKey: ["stopped by deleting", persona.name],
    // A persona that nobody holds has the effect of none.
    queryFn: () => whatStops({ ...persona, roles: [] }),
    gcTime: 0,
  });
  if (stops.error) return <ErrorNotice error={stops.error} />;
  return stops.data ? <Consequences lines={stops.data} /> : <p>Checking what uses it…</p>;
}

function PersonaCard({ persona, onEdit }: { persona: Persona; onEdit(): void }): ReactNode {
  const { name, description, built_in, roles, tools, connections } = persona;
  const remove = useEdit("DELETE /admin/personas/{name}", {
    read: "GET /admin/personas/{name}",
    toValues: (saved) => saved,
    success: "The persona is deleted",
  });
  const deletion = {
    consequence: "What it allows and what it denies both end with the next call.",
    details: <StoppedByDeletion persona={persona} />,
    run: () => remove.mutateAsync({ shown: persona, input: { name } }),
  };
  return (
    <Card
      title={name}
      description={description}
      actions={
        <RowActions name={name} onEdit={onEdit} deletion={built_in ? undefined : deletion}>
          {built_in && <Badge>Built in</Badge>}
        </RowActions>
      }
    >
      <Facts
        facts={{
          Roles: <Names names={roles} none="None, so nobody holds it" />,
          Tools: <Rules rules={tools} />,
          Connections: <Rules rules={connections} />,
        }}
      />
    </Card>
  );
}

export function PersonasPage(): ReactNode {
  const personas = useApiList("GET /admin/personas", {});
  const [editing, setEditing] = useState<{ persona?: Persona }>();
  return (
    <Page
      title="Personas"
      description="The tools and connections that each role may use. A deny always wins, and what nothing allows is refused."
      actions={
        <Button variant="primary" icon={Plus} onClick={() => setEditing({})}>
          New persona
        </Button>
      }
    >
      <QueryView query={personas}>
        {(rows) => (
          <div className="grid gap-4 lg:grid-cols-2">
            {rows.map((persona) => (
              <PersonaCard
                key={persona.name}
                persona={persona}
                onEdit={() => setEditing({ persona })}
              />
            ))}
          </div>
        )}
      </QueryView>
      {editing && <PersonaDialog persona={editing.persona} onClose={() => setEditing(undefined)} />}
    </Page>
  );
}
