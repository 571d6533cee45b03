"use client";
import Link from "next/link";
import type { ReactNode } from "react";
import { Names } from "@/components/admin/names";
import { useApiQuery } from "@/components/api/hooks";
import { useMe } from "@/components/shell/session";

/** Who else sees and edits the scripts of a project. */
export function ProjectEditors({ project }: { project: string }): ReactNode {
  const { isAdmin } = useMe();
  const { data } = useApiQuery("GET /portal/projects/{project}/editors", { project });
  if (!data) return null;
  return (
    <span className="inline-flex flex-wrap items-center gap-x-2 gap-y-1">
      <Names names={[...data.users, ...data.roles.map((role) => `role ${role}`)]} none="None" />
      {isAdmin && (
        <Link href="/admin/projects" className="link">
          Change
        </Link>
      )}
    </span>
  );
}
