"use client";
import Link from "next/link";
import { useParams, usePathname } from "next/navigation";
import { Children, type ReactNode } from "react";
import { type FieldLabel, splitAtLabels } from "@/lib/kernel/base/field-labels";

function Label({ label, page }: FieldLabel): ReactNode {
  const { id } = useParams<{ id?: string }>();
  const here = usePathname();
  const scriptId = here.startsWith("/automations/") ? id : undefined;
  const href = scriptId ? page?.replace("{id}", scriptId) : page;
  if (!href || href === here || href.includes("{id}")) return `“${label}”`;
  return (
    <Link href={href} prefetch={false} className="text-inherit underline">
      “{label}”
    </Link>
  );
}

/** Text from the server, in which each setting that it names is its form's label, with a link. */
export function LabelledText({ children }: { children: ReactNode }): ReactNode {
  return Children.map(children, (child) =>
    typeof child === "string"
      ? splitAtLabels(child).map((part, at) =>
          typeof part === "string" ? part : <Label key={at} {...part} />,
        )
      : child,
  );
}
