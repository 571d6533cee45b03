"use client";
import { useQuery } from "@tanstack/react-query";
import { getProviders, signIn } from "next-auth/react";
import type { ReactNode } from "react";
import { useForm } from "react-hook-form";
import { Button } from "@/components/ui/button";
import { Form, SubmitButton } from "@/components/ui/form";
import { TextField } from "@/components/ui/form-fields";

interface Credentials {
  email: string;
  password: string;
}

export async function signInWithPassword(credentials: Credentials): Promise<void> {
  const result = await signIn("credentials", { ...credentials, redirect: false });
  if (result?.error === "CredentialsSignin") throw new Error("The email or password is wrong.");
  if (!result?.ok || result.error)
    throw new Error(result?.error ?? "Portico could not be reached.");
}

interface SignInFormProps {
  email?: string;
  /** Where single sign-on comes back to. */
  next: string;
  onSignedIn(): unknown;
}

export function SignInForm({ email = "", next, onSignedIn }: SignInFormProps): ReactNode {
  const form = useForm<Credentials>({ defaultValues: { email, password: "" } });
  const providers = useQuery({ queryKey: ["sign-in providers"], queryFn: getProviders });
  const singleSignOn = Object.values(providers.data ?? {}).find(({ type }) => type === "oauth");

  async function submit(credentials: Credentials): Promise<void> {
    await signInWithPassword(credentials);
    await onSignedIn();
  }

  const actions = (
    <>
      <SubmitButton className="h-9 w-full">Sign in</SubmitButton>
      {singleSignOn && (
        <Button
          className="h-9 w-full"
          onClick={() => signIn(singleSignOn.id, { callbackUrl: next })}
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
