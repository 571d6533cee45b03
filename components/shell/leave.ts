import { signOut } from "next-auth/react";
import { toast } from "sonner";
import { api, hasStatus } from "@/components/api/client";
import { ME } from "./session";

/** Signs out, and goes to a sign-in page. */
export async function leave(signInPage = "/sign-in"): Promise<void> {
  // next-auth resolves whatever the server answers, so the session itself is asked.
  await signOut({ redirect: false }).catch(() => {});
  const hasEnded = await api(ME, {}).then(
    () => false,
    (error: unknown) => hasStatus(error, 401),
  );
  // A whole new page, so that nothing of this person's stays in memory.
  if (hasEnded) return location.assign(signInPage);
  toast.error("Signing out failed", {
    id: "sign-out",
    description: "You are still signed in. Check the connection, and try again.",
    duration: Infinity,
    closeButton: true,
  });
}
