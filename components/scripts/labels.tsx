import { CalendarClock, Globe, type LucideIcon, Plug, Zap } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { humanize } from "@/components/ui/format";
import type { LoadedLibrary, ScriptStatus, ScriptSummary } from "@/lib/scripts/schemas";

export const LANGUAGES = [
  { value: "starlark", label: "Starlark" },
  { value: "python", label: "Python" },
] as const;

const STATUSES: ScriptStatus[] = ["active", "disabled", "deprecated", "superseded"];
export const STATUS_OPTIONS = STATUSES.map((value) => ({ value, label: humanize(value) }));

export function qualifiedName({ project, name }: { project: string; name: string }): string {
  return project === "default" ? name : `${project}/${name}`;
}

/** What sets a script apart from the usual active one. */
export function ScriptBadges({ script }: { script: ScriptSummary }): ReactNode {
  return (
    <>
      {script.status !== "active" && <Badge tone="warning">{humanize(script.status)}</Badge>}
      {script.kind === "library" && !script.uses.some(({ kind }) => kind === "endpoint") && (
        <Badge>{script.shared ? "Shared library" : "Library"}</Badge>
      )}
    </>
  );
}

const USE_ICONS: Record<string, LucideIcon> = {
  endpoint: Globe,
  schedule: CalendarClock,
  tool: Plug,
};

/** The endpoint, schedule and tools that publish a script. */
export function UseBadges({ script: { uses, status } }: { script: ScriptSummary }): ReactNode {
  // An endpoint has a use for each of its routes' functions.
  // Of the tools with one name, the first is the one that is served.
  const distinct = uses.filter(
    (use) => use === uses.find(({ kind, name }) => kind === use.kind && name === use.name),
  );
  return distinct.map(({ kind, name, ...use }) => {
    const enabled = use.enabled && status === "active";
    const Icon = USE_ICONS[kind] ?? Zap;
    return (
      <Badge
        key={kind + name}
        mono
        tone={enabled ? "accent" : "neutral"}
        title={humanize(kind)}
        className="max-w-56"
      >
        <Icon className="shrink-0" />
        <span className="sr-only">{kind}</span>
        <span className="truncate">{kind === "endpoint" ? `/${name}` : name}</span>
        {!enabled && <span className="font-sans">off</span>}
      </Badge>
    );
  });
}

export function listLibraries(libraries: readonly LoadedLibrary[]): string {
  return libraries.map(({ name, version }) => `${name} v${version}`).join(", ");
}
