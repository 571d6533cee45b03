"use client";
import { Blocks, ChevronsUpDown, KeyRound, LogOut, Monitor, Moon, Sun } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { PasswordDialog } from "@/components/account/password-dialog";
import { Menu, MenuItem } from "@/components/ui/menu";
import { leave } from "./leave";
import { useMe } from "./session";
import { useTheme } from "./theme";

export const THEMES = [
  { theme: "light", label: "Light theme", icon: Sun },
  { theme: "dark", label: "Dark theme", icon: Moon },
  { theme: "system", label: "System theme", icon: Monitor },
] as const;

export function UserMenu({ onNavigate }: { onNavigate?(): void }): ReactNode {
  const me = useMe();
  const router = useRouter();
  const { theme: current, setTheme } = useTheme();
  const [changingPassword, setChangingPassword] = useState(false);

  function openConnectedApps(): void {
    router.push("/connected-apps");
    onNavigate?.();
  }

  const trigger = (
    <button className="flex w-full items-center gap-2 rounded-md p-2 text-left hover:bg-ink/5">
      <span className="sr-only">Account:</span>
      <span className="min-w-0 flex-1">
        <span className="block truncate font-medium">{me.email}</span>
        <span className="block truncate text-xs text-muted">{me.roles.join(", ")}</span>
      </span>
      <ChevronsUpDown className="size-3.5 text-muted" />
    </button>
  );
  return (
    <>
      <Menu trigger={trigger}>
        {THEMES.filter(({ theme }) => theme !== current).map(({ theme, label, icon }) => (
          <MenuItem key={theme} icon={icon} onSelect={() => setTheme(theme)}>
            {label}
          </MenuItem>
        ))}
        <MenuItem icon={Blocks} onSelect={openConnectedApps}>
          Connected apps
        </MenuItem>
        {me.has_password && (
          <MenuItem icon={KeyRound} onSelect={() => setChangingPassword(true)}>
            Change password
          </MenuItem>
        )}
        <MenuItem icon={LogOut} onSelect={() => void leave()}>
          Sign out
        </MenuItem>
      </Menu>
      {changingPassword && <PasswordDialog onClose={() => setChangingPassword(false)} />}
    </>
  );
}
