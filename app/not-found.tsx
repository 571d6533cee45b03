import Link from "next/link";
import type { ReactNode } from "react";
import { LoneCard } from "@/components/shell/lone-card";

export default function NotFound(): ReactNode {
  return (
    <LoneCard title="There is no such page">
      <Link href="/" className="link">
        Go to the overview
      </Link>
    </LoneCard>
  );
}
