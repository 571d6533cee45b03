"use client";
import Link from "next/link";
import { useSearchParams } from "next/navigation";
import type { ReactNode } from "react";
import { useForm } from "react-hook-form";
import { api } from "@/components/api/client";
import { useApiQuery } from "@/components/api/hooks";
import { LoneCard } from "@/components/shell/lone-card";
import { Button } from "@/components/ui/button";
import { Form, SubmitButton } from "@/components/ui/form";
import { TextField } from "@/components/ui/form-fields";
import { leaveFor } from "@/components/ui/once";
import { type Credentials, signInWithPassword } from "./sign-in-form";

export function SetupPage(): ReactNode {
  const token = useSearchParams().get("token") ?? "";
  const options = useApiQuery("GET /portal/sign-in-options", {});
  const form = useForm({ defaultValues: { email: "", password: "", repeated: "" } });

  async function submit({ email, password }: Credentials & { repeated: string }): Promise<void> {
    await api("POST /portal/setup", { token, email, password });
    await signInWithPassword({ email, password });
    await leaveFor("/");
  }

  if (options.data?.setup_required === false) {
    return (
      <LoneCard title="Portico is already set up" description="A set-up link works once.">
        <Button asChild variant="primary" className="h-9">
          <Link href="/sign-in">Sign in</Link>
        </Button>
      </LoneCard>
    );
  }
  return (
    <LoneCard title="Welcome to Portico" description="Create the first administrator's account.">
      <Form
        form={form}
        onSubmit={submit}
        actions={<SubmitButton className="h-9 w-full">Create administrator</SubmitButton>}
      >
        <TextField
          required
          autoFocus
          name="email"
          label="Email"
          type="email"
          autoComplete="username"
        />
        <TextField
          required
          name="password"
          label="Password"
          type="password"
          autoComplete="new-password"
          hint="At least 8 characters."
        />
        <TextField
          name="repeated"
          label="Repeat the password"
          type="password"
          autoComplete="new-password"
          rules={{
            validate: (value) => value === form.getValues("password") || "The two passwords differ",
          }}
        />
      </Form>
    </LoneCard>
  );
}
