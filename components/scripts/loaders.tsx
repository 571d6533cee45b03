"use client";
import type { UseQueryResult } from "@tanstack/react-query";
import Link from "next/link";
import { Fragment, type ReactNode } from "react";
import { useWatch } from "react-hook-form";
import { useApiQuery } from "@/components/api/hooks";
import { plural } from "@/components/ui/format";
import { Notice } from "@/components/ui/notice";
import type { Loaders, ScriptDetail } from "@/lib/scripts/schemas";
import { useScript } from "./script-context";

/** A script is asked about too, since one that was a library may still have loaders. */
function useLoaders(): UseQueryResult<Loaders> {
  return useApiQuery("GET /portal/scripts/{id}/loaders", { id: useScript().id });
}

export function hasLoaders(loaders: Loaders | undefined): loaders is Loaders {
  return loaders !== undefined && loaders.items.length + loaders.others > 0;
}

function LoaderLinks({ items, others }: Loaders): ReactNode {
  return (
    <>
      {items.map(({ id, name, loads_version }, index) => (
        <Fragment key={id}>
          {index > 0 && ", "}
          <Link href={`/automations/${id}`} prefetch={false} className="link">
            {name}
          </Link>{" "}
          ({loads_version === null ? "through another library" : `version ${loads_version}`})
        </Fragment>
      ))}
      {others > 0 && `${items.length > 0 ? " and " : ""}${plural(others, "other script")}`}
    </>
  );
}

/** Under a library's heading. */
export function LoadedBy(): ReactNode {
  const { kind } = useScript();
  const loaders = useLoaders().data;
  if (kind !== "library" && !hasLoaders(loaders)) return null;
  return (
    <p className="max-h-16 min-h-lh overflow-y-auto wrap-anywhere text-muted">
      {hasLoaders(loaders) ? (
        <>
          Loaded by <LoaderLinks {...loaders} />
        </>
      ) : (
        loaders && "No script loads this library"
      )}
    </p>
  );
}

/** Names the loaders, if there are any. `children` says what will happen to them. */
export function LoaderWarning({ children }: { children: ReactNode }): ReactNode {
  const loaders = useLoaders().data;
  if (!hasLoaders(loaders)) return null;
  return (
    <Notice tone="warning">
      It is loaded by <LoaderLinks {...loaders} />. {children}
    </Notice>
  );
}

/** For the settings form: what the values in it would do to the loaders. */
export function SettingsLoaderWarning(): ReactNode {
  const script = useScript();
  const { status, shared } = useWatch<Pick<ScriptDetail, "status" | "shared">>();
  if (status === "disabled") {
    return (
      <LoaderWarning>
        Disabling it does not stop them: they go on running the version that they have. A script
        that loads it directly cannot be drafted, tested or saved while it is disabled.
      </LoaderWarning>
    );
  }
  if (!script.shared || shared) return null;
  return (
    <LoaderWarning>
      They go on running, but other authors can no longer save a script that loads it.
    </LoaderWarning>
  );
}
