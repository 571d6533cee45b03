"use client";
import { useSearchParams } from "next/navigation";
import type { ReactNode } from "react";
import { useApiQuery } from "@/components/api/hooks";
import { LoneCard } from "@/components/shell/lone-card";
import { Code } from "@/components/ui/code";
import { Notice } from "@/components/ui/notice";
import { leaveFor } from "@/components/ui/once";
import { signInErrorMessage } from "@/lib/access/identity/sign-in-errors";
import { SignInForm } from "./sign-in-form";

/**
 * A link to this page cannot send someone on to another site. Nor to an endpoint, which would take
 * the visit for one from Portico's own page, and let it write.
 */
function onThisSite(address: string): string {
  const url = URL.parse(address, location.origin);
  if (url?.origin !== location.origin || url.protocol !== location.protocol) return "/";
  return /^\/+endpoints\b/.test(url.pathname) ? "/" : url.href;
}

export function SignInPage(): ReactNode {
  const params = useSearchParams();
  const options = useApiQuery("GET /portal/sign-in-options", {});
  const next = params.get("callbackUrl") ?? "/";
  const error = params.get("error");

  if (options.data?.setup_required) {
    return (
      <LoneCard title="Portico has no administrator yet">
        <p>
          Open the set-up link that <Code>portico serve</Code> printed when it started. If it has
          expired, restart the server for a new one.
        </p>
      </LoneCard>
    );
  }
  return (
    <LoneCard title="Sign in">
      {error && <Notice tone="danger">{signInErrorMessage(error)}</Notice>}
      {/* A form that the server had drawn would lose what is typed before its script runs. */}
      {options.isFetched && (
        <SignInForm
          next={next}
          switching={params.has("switch")}
          onSignedIn={() => leaveFor(onThisSite(next))}
        />
      )}
    </LoneCard>
  );
}
