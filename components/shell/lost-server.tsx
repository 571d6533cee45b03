"use client";
import { useQuery, useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useEffect } from "react";
import { api } from "@/components/api/client";
import { Notice } from "@/components/ui/notice";
import { ApiError } from "@/lib/kernel/api/client";
import { ME } from "./session";

const HEARTBEAT = "heartbeat";
const EVERY_MS = 20_000;
const WHILE_LOST_MS = 2_000;
/** A dropped network refuses nothing: its requests just hang. */
const PATIENCE_MS = 15_000;

/** A refusal is an answer, and so shows that the server is there. */
function mayBeLost(error: unknown): boolean {
  return !(error instanceof ApiError) || error.status >= 500;
}

function isAnswering(): Promise<boolean> {
  return api(ME, {}, AbortSignal.timeout(PATIENCE_MS)).then(
    () => true,
    (error: unknown) => !mayBeLost(error),
  );
}

/** A page keeps its last answers when a refresh fails, and they would pass for the present. */
export function LostServer(): ReactNode {
  const queries = useQueryClient();
  const { data: isThere, refetch } = useQuery({
    queryKey: [HEARTBEAT],
    queryFn: isAnswering,
    initialData: true,
    staleTime: "static",
    refetchInterval: ({ state }) => (state.data ? EVERY_MS : WHILE_LOST_MS),
  });

  // Any request that fails is a reason to ask at once.
  useEffect(() => {
    function suspect(event: { type: string; action?: { type: string; error?: unknown } }): void {
      if (event.action?.type !== "error" || !mayBeLost(event.action.error)) return;
      void refetch({ cancelRefetch: false });
    }
    const stops = [queries.getQueryCache(), queries.getMutationCache()].map((cache) =>
      cache.subscribe(suspect),
    );
    return () => stops.forEach((stop) => stop());
  }, [queries, refetch]);

  // Once it is back, everything on the page is read again.
  useEffect(
    () => (isThere ? undefined : () => void queries.invalidateQueries()),
    [isThere, queries],
  );

  if (isThere) return null;
  return (
    <div className="sticky top-0 z-20 bg-surface">
      <Notice
        tone="danger"
        title="Portico is not answering"
        className="rounded-none border-b md:px-8"
      >
        This page shows what it last read, and cannot save anything. It keeps trying.
      </Notice>
    </div>
  );
}
