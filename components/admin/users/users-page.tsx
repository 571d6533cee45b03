"use client";
import { Plus, Users } from "lucide-react";
import { type ReactNode, useState } from "react";
import { AuditLink } from "@/components/admin/audit/audit-link";
import { Names } from "@/components/admin/names";
import { RowActions } from "@/components/admin/row-actions";
import { useEdit } from "@/components/api/edits";
import { useApiList } from "@/components/api/hooks";
import { useMe } from "@/components/shell/session";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { SearchInput } from "@/components/ui/input";
import { Page } from "@/components/ui/page";
import { EmptyState, QueryView } from "@/components/ui/states";
import { type Column, LoadMore, Table } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import { useUrlState } from "@/components/ui/use-url-state";
import { OrphanedScriptsCard, OrphanedScriptsDialog } from "./orphaned-scripts";
import { type User, UserDialog, userValues } from "./user-dialog";

function signInMeans({ has_password, sso }: User): ReactNode {
  if (sso) return has_password ? "Password or single sign-on" : "Single sign-on";
  return has_password ? "Password" : <span className="text-muted">No password</span>;
}

function UserName({ user }: { user: User }): ReactNode {
  const me = useMe();
  return (
    <>
      <div className="flex flex-wrap items-center gap-x-2 font-medium wrap-anywhere">
        {user.email}
        {user.id === me.user_id && <Badge tone="accent">You</Badge>}
        {user.disabled && <Badge tone="warning">Disabled</Badge>}
      </div>
      <div className="mt-1 sm:hidden">
        <Names names={user.roles} />
      </div>
    </>
  );
}

export function UsersPage(): ReactNode {
  const [{ search }, setUrl] = useUrlState({ search: "" });
  const users = useApiList("GET /admin/users", { search });
  const remove = useEdit("DELETE /admin/users/{id}", {
    read: "GET /admin/users/{id}",
    toValues: userValues,
    success: "The user is deleted",
  });
  const [editing, setEditing] = useState<{ user?: User }>();
  const [formerAuthor, setFormerAuthor] = useState<string>();

  const columns: Column<User>[] = [
    { header: "Email", cell: (user) => <UserName user={user} /> },
    { header: "Roles", hideBelow: "sm", cell: (user) => <Names names={user.roles} none="None" /> },
    { header: "Signs in with", hideBelow: "lg", cell: signInMeans },
    {
      header: "Last sign-in",
      hideBelow: "lg",
      cell: ({ last_sign_in_at: at }) =>
        at ? <Time value={at} /> : <span className="text-muted">Never</span>,
    },
    {
      header: "Actions",
      hideHeader: true,
      cell: (user) => (
        <RowActions
          name={user.email}
          onEdit={() => setEditing({ user })}
          deletion={{
            consequence:
              "Their keys and sessions go too, and this cannot be undone. To shut someone out for a while, disable them instead.",
            run: () => remove.mutateAsync({ shown: user, input: { id: user.id } }),
          }}
        >
          <AuditLink name={user.email} filter={{ caller: user.email }} />
        </RowActions>
      ),
    },
  ];

  return (
    <Page
      title="Users"
      description="The people who sign in, and the accounts that keys belong to. Their roles decide which personas they hold."
      actions={
        <Button variant="primary" icon={Plus} onClick={() => setEditing({})}>
          New user
        </Button>
      }
    >
      <OrphanedScriptsCard />
      <SearchInput
        label="Search by email"
        className="sm:max-w-xs"
        value={search}
        onChange={(search) => setUrl({ search })}
      />
      <Card flush>
        <QueryView query={users} empty={<EmptyState icon={Users} title="No user matches" />}>
          {(rows) => (
            <Table
              label="Users"
              columns={columns}
              rows={rows}
              rowKey={({ id }) => id}
              onRowClick={(user) => setEditing({ user })}
            />
          )}
        </QueryView>
        <LoadMore list={users} />
      </Card>
      {editing && (
        <UserDialog
          user={editing.user}
          onClose={() => setEditing(undefined)}
          onOrphaned={setFormerAuthor}
        />
      )}
      {formerAuthor && (
        <OrphanedScriptsDialog authorId={formerAuthor} onClose={() => setFormerAuthor(undefined)} />
      )}
    </Page>
  );
}
