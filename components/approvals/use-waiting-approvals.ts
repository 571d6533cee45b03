import { useApiQuery } from "@/components/api/hooks";
import { useMe } from "@/components/shell/session";

const ROUTE = "GET /portal/approvals";
const MOST_COUNTED = 50;
const REFRESH_MS = 20_000;

interface WaitingApprovals {
  /** How many this person can decide, such as `3` or `50+`. Undefined for none. */
  count: string | undefined;
  /** False for someone who writes no scripts, and has never been asked anything. */
  isRelevant: boolean;
}

export function useWaitingApprovals(): WaitingApprovals {
  const isAuthor = useMe().can_manage_scripts;
  const pending = useApiQuery(
    ROUTE,
    { status: "pending", limit: MOST_COUNTED },
    { refetchInterval: REFRESH_MS },
  ).data;
  const latest = useApiQuery(ROUTE, { limit: 1 }, { enabled: !isAuthor }).data;
  const count = pending?.items.filter(({ can_decide }) => can_decide).length;
  return {
    count: count ? `${count}${pending?.next_cursor ? "+" : ""}` : undefined,
    isRelevant: isAuthor || Boolean(count || latest?.items.length),
  };
}
