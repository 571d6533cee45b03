"use client";
import { useQuery, useQueryClient } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import { createContext, type ReactNode, use, useEffect, useState } from "react";
import { SignInForm } from "@/components/account/sign-in-form";
import { api, hasStatus, type Output, setCsrfToken } from "@/components/api/client";
import { Dialog } from "@/components/ui/dialog";
import { ErrorState } from "@/components/ui/states";

export const ME = "GET /portal/me";

export type Me = Output<typeof ME> & { isAdmin: boolean };

const MeContext = createContext<Me | null>(null);

export function useMe(): Me {
  const me = use(MeContext);
  if (!me) throw new Error("useMe is for pages inside RequireSession.");
  return me;
}

async function readMe(): Promise<Me> {
  const me = await api(ME, {});
  setCsrfToken(me.csrf_token ?? "");
  return { ...me, isAdmin: me.roles.includes("admin") };
}

function here(): string {
  return location.pathname + location.search;
}

/** The sign-in page that leads back to this one. */
export function signInPath(): string {
  return here() === "/" ? "/sign-in" : `/sign-in?callbackUrl=${encodeURIComponent(here())}`;
}

/**
 * Sends a visitor to sign in. When a session ends under someone who is working, they sign in again
 * over the page, and nothing that they had typed is lost.
 */
export function RequireSession({ children }: { children: ReactNode }): ReactNode {
  const router = useRouter();
  const queries = useQueryClient();
  const { data: me, error, refetch } = useQuery({ queryKey: [ME], queryFn: readMe });
  const signedOut = hasStatus(error, 401);

  useEffect(() => {
    if (signedOut && !me) router.replace(signInPath());
  }, [signedOut, me, router]);

  // What has been read belongs to one person. Anyone else gets a whole new page, and so does
  // whoever comes Back to this one, which the browser may have kept as it was.
  const [firstUserId, setFirstUserId] = useState<string>();
  if (me && !firstUserId) setFirstUserId(me.user_id);
  const isSomeoneElse = firstUserId !== undefined && me?.user_id !== firstUserId;
  useEffect(() => {
    if (isSomeoneElse) location.reload();
  }, [isSomeoneElse]);
  useEffect(() => {
    function reloadIfKept(event: PageTransitionEvent): void {
      if (!event.persisted) return;
      document.body.hidden = true;
      location.reload();
    }
    addEventListener("pageshow", reloadIfKept);
    return () => removeEventListener("pageshow", reloadIfKept);
  }, []);

  if (isSomeoneElse) return null;
  if (!me) return error && !signedOut ? <ErrorState error={error} onRetry={refetch} /> : null;
  return (
    <MeContext value={me}>
      {children}
      {signedOut && (
        <Dialog
          size="sm"
          title="Your session has ended"
          description="Sign in again to carry on where you were."
          onClose={() => location.assign(signInPath())}
        >
          <SignInForm
            email={me.email}
            next={here()}
            onSignedIn={() => queries.invalidateQueries()}
          />
        </Dialog>
      )}
    </MeContext>
  );
}
