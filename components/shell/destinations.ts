import {
  Bell,
  BookOpen,
  Bot,
  CalendarClock,
  Database,
  FolderOpen,
  KeyRound,
  LayoutDashboard,
  LockKeyhole,
  type LucideIcon,
  Plug,
  ScrollText,
  ShieldCheck,
  SquareFunction,
  Stamp,
  Users,
} from "lucide-react";
import type { Me } from "./session";

interface Destination {
  href: string;
  label: string;
  icon: LucideIcon;
}

interface DestinationGroup {
  title?: string;
  destinations: Destination[];
}

const AUTHORING: Destination[] = [
  { href: "/", label: "Overview", icon: LayoutDashboard },
  { href: "/automations", label: "Automations", icon: SquareFunction },
  { href: "/runs", label: "Runs", icon: CalendarClock },
];

export const APPROVALS: Destination = { href: "/approvals", label: "Approvals", icon: Stamp };

const REFERENCE: Destination = { href: "/reference", label: "Endpoint reference", icon: BookOpen };

const ADMINISTRATION: DestinationGroup[] = [
  {
    title: "Admin",
    destinations: [
      { href: "/admin/connections", label: "Connections", icon: Database },
      { href: "/admin/secrets", label: "Secrets", icon: LockKeyhole },
      { href: "/admin/users", label: "Users", icon: Users },
      { href: "/admin/personas", label: "Personas", icon: ShieldCheck },
      { href: "/admin/projects", label: "Projects", icon: FolderOpen },
      { href: "/admin/api-keys", label: "API keys", icon: KeyRound },
      { href: "/admin/audit", label: "Audit", icon: ScrollText },
    ],
  },
  {
    title: "Settings",
    destinations: [
      { href: "/admin/settings/alerts", label: "Alerts", icon: Bell },
      { href: "/admin/settings/bot-check", label: "Bot check", icon: Bot },
      { href: "/admin/settings/mcp", label: "MCP", icon: Plug },
    ],
  },
];

/** The pages that someone can use, for the sidebar and the command palette. */
export function destinationsFor(me: Me): DestinationGroup[] {
  const own = { destinations: [...(me.can_manage_scripts ? AUTHORING : []), APPROVALS, REFERENCE] };
  return me.isAdmin ? [own, ...ADMINISTRATION] : [own];
}
