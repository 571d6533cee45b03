"use client";
import {
  MutationCache,
  QueryCache,
  QueryClient,
  QueryClientProvider,
  replaceEqualDeep,
} from "@tanstack/react-query";
import { type CSSProperties, type ReactNode, useState } from "react";
import { Toaster } from "sonner";
import { etags, hasStatus } from "@/components/api/client";
import { useSingleClicks } from "@/components/ui/once";
import { ApiError } from "@/lib/kernel/api/client";
import { ME } from "./session";
import { ThemeProvider } from "./theme";
import type { Theme } from "./theme-choice";

const TOAST_STYLE = {
  "--normal-bg": "var(--color-surface)",
  "--normal-text": "var(--color-ink)",
  "--normal-border": "var(--color-line-strong)",
  fontFamily: "inherit",
} as CSSProperties;

/** The cache keeps a copy of an answer that shares what is unchanged. The tag goes with it. */
function shareWithTag(old: unknown, answer: unknown): unknown {
  const shared = replaceEqualDeep(old, answer);
  const etag = etags.get(answer as object);
  if (etag) etags.set(shared as object, etag);
  return shared;
}

function createQueryClient(): QueryClient {
  // The session may have ended, or been replaced in another tab along with its CSRF token.
  function recheckSession(error: unknown): void {
    if (hasStatus(error, 401) || hasStatus(error, 403)) {
      void client.invalidateQueries({ queryKey: [ME] }, { cancelRefetch: false });
    }
  }
  const client: QueryClient = new QueryClient({
    queryCache: new QueryCache({
      onError: (error, query) => query.queryKey[0] !== ME && recheckSession(error),
    }),
    mutationCache: new MutationCache({ onError: recheckSession }),
    defaultOptions: {
      // A portal on this machine or network works while the browser thinks that it is offline.
      mutations: { networkMode: "always" },
      queries: {
        networkMode: "always",
        structuralSharing: shareWithTag,
        retry: (count, error) => count < 1 && !(error instanceof ApiError && error.status < 500),
      },
    },
  });
  return client;
}

export function Providers({ theme, children }: { theme: Theme; children: ReactNode }): ReactNode {
  const [client] = useState(createQueryClient);
  useSingleClicks();
  return (
    <QueryClientProvider client={client}>
      <ThemeProvider initial={theme}>{children}</ThemeProvider>
      <Toaster position="bottom-right" style={TOAST_STYLE} />
    </QueryClientProvider>
  );
}
