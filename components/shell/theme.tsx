"use client";
import { createContext, type ReactNode, use, useState } from "react";
import { useMediaQuery } from "@/components/ui/use-media-query";
import { type Theme, THEME_COOKIE } from "./theme-choice";

interface ThemeState {
  theme: Theme;
  isDark: boolean;
  setTheme(theme: Theme): void;
}

const YEAR_SECONDS = 365 * 24 * 3600;
const ThemeContext = createContext<ThemeState>({ theme: "system", isDark: false, setTheme() {} });

export function ThemeProvider(props: { initial: Theme; children: ReactNode }): ReactNode {
  const [theme, setChosen] = useState(props.initial);
  const systemIsDark = useMediaQuery("(prefers-color-scheme: dark)");
  function setTheme(next: Theme): void {
    document.cookie = `${THEME_COOKIE}=${next}; path=/; max-age=${YEAR_SECONDS}; samesite=lax`;
    document.documentElement.dataset.theme = next;
    setChosen(next);
  }
  const isDark = theme === "system" ? systemIsDark : theme === "dark";
  return <ThemeContext value={{ theme, isDark, setTheme }}>{props.children}</ThemeContext>;
}

export function useTheme(): ThemeState {
  return use(ThemeContext);
}
