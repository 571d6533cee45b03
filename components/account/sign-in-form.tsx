"use client";
import { signIn } from "next-auth/react";
import type { ReactNode } from "react";
import { useForm } from "react-hook-form";
import { useApiQuery } from "@/components/api/hooks";
import { Button } from "@/components/ui/button";
import { Form, SubmitButton } from "@/components/ui/form";
import { TextField } from "@/components/ui/form-fields";
import { signInErrorMessage } from "@/lib/access/identity/sign-in-errors";

export interface Credentials {
  email: string;
  password: string;
}

export async function signInWithPassword(credentials: Credentials): Promise<void> {
  // Given no address, next-auth would read this page's own `error` parameter as the outcome.
  const result = await signIn("credentials", { ...credentials, redirect: false, callbackUrl: "/" });
  if (!result?.ok || result.error)
    throw new Error(signInErrorMessage(result?.error ?? "Unavailable"));
}

interface SignInFormProps {
  email?: string;
  /** Where single sign-on comes back to. */
  next: string;
  /** Keeps single sign-on from going straight back to the account that was just left. */
  switching?: boolean;
  onSignedIn(): unknown;
}

export function SignInForm({
  email = "",
  next,
  switching,
  onSignedIn,
}: SignInFormProps): ReactNode {
  const form = useForm<Credentials>({ defaultValues: { email, password: "" } });
  const options = useApiQuery("GET /portal/sign-in-options", {});

  async function submit(credentials: Credentials): Promise<void> {
    await signInWithPassword(credentials);
    await onSignedIn();
  }

  const actions = (
    <>
      <SubmitButton className="h-9 w-full">Sign in</SubmitButton>
      {options.data?.sso && (
        <Button
          className="h-9 w-full"
          onClick={() =>
            signIn("oidc", { callbackUrl: next }, switching ? { prompt: "login" } : {})
          }
        >
          Use single sign-on
        </Button>
      )}
    </>
  );
  return (
    <Form form={form} onSubmit={submit} actions={actions}>
      <TextField
        required
        name="email"
        label="Email"
        type="email"
        autoComplete="username"
        autoFocus={!email}
      />
      <TextField
        required
        name="password"
        label="Password"
        type="password"
        autoComplete="current-password"
        autoFocus={email !== ""}
      />
    </Form>
  );
}
