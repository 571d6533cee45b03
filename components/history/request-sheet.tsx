"use client";
import { FlaskConical, SquareTerminal } from "lucide-react";
import type { ReactNode } from "react";
import { useApiMutation, useApiQuery } from "@/components/api/hooks";
import { Evidence } from "@/components/execution/evidence";
import { HttpMessage } from "@/components/execution/http-message";
import { useScript } from "@/components/scripts/script-context";
import { useMe } from "@/components/shell/session";
import { HttpStatus } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Facts, Section } from "@/components/ui/card";
import { Sheet } from "@/components/ui/dialog";
import { Notice } from "@/components/ui/notice";
import { useNavigate } from "@/components/ui/once";
import { QueryView } from "@/components/ui/states";
import { Time } from "@/components/ui/time";
import { rememberRequest } from "@/components/workbench/console-request";
import { useDraft } from "@/components/workbench/draft";
import type { RequestDetail } from "@/lib/triggers/endpoints/history/schemas";
import { describeCaller, requestLine } from "./request-labels";

/** They describe how the request travelled, and the console's own may travel differently. */
const TRANSPORT_HEADER =
  /^(host|connection|origin|content-length|(content|transfer|accept)-encoding|sec-.*)$/;

interface RequestSheetProps {
  requestId: string;
  onClose(): void;
}

export function RequestSheet({ requestId, onClose }: RequestSheetProps): ReactNode {
  const { id } = useScript();
  const query = useApiQuery("GET /portal/scripts/{id}/requests/{request_id}", {
    id,
    request_id: requestId,
  });
  return (
    <Sheet size="lg" title="Request" onClose={onClose}>
      <QueryView query={query}>{(kept) => <KeptRequest kept={kept} />}</QueryView>
    </Sheet>
  );
}

function Actions({ kept }: { kept: RequestDetail }): ReactNode {
  const { id } = useScript();
  const me = useMe();
  const draft = useDraft();
  const navigate = useNavigate();
  const makeTest = useApiMutation("POST /portal/scripts/{id}/requests/{request_id}/test", {
    refresh: false,
    toastErrors: true,
    success: "The test is at the end of the source. Save to keep it.",
    onSuccess({ source }) {
      draft.edit({ source });
      return navigate(`/automations/${id}?line=${source.trimEnd().split("\n").length}`);
    },
  });
  const { method, path, query, headers, body, body_encoding, body_truncated } = kept.request;
  function openInConsole(): Promise<void> {
    const own = Object.entries(headers).filter(([name]) => !TRANSPORT_HEADER.test(name));
    const rest = path.replace(/^\/[^/]+\/[^/]+/, "");
    rememberRequest(me.user_id, id, {
      method,
      path: rest,
      query,
      headers: Object.fromEntries(own),
      body,
    });
    return navigate(`/automations/${id}`);
  }
  const isTypable = body_encoding === "text" && !body_truncated;
  return (
    <div className="flex flex-wrap items-center gap-2">
      <Button icon={SquareTerminal} disabled={!isTypable} onClick={openInConsole}>
        Open in the console
      </Button>
      <Button
        icon={FlaskConical}
        disabled={kept.not_replayable !== null}
        loading={makeTest.isPending}
        onClick={() =>
          makeTest.mutate({
            id,
            request_id: kept.request_id,
            source: draft.source,
            language: draft.language,
          })
        }
      >
        Make it a test
      </Button>
      {!isTypable && (
        <p className="text-xs text-muted">The console takes only a whole body of text.</p>
      )}
    </div>
  );
}

function KeptRequest({ kept }: { kept: RequestDetail }): ReactNode {
  return (
    <>
      <Actions kept={kept} />
      {kept.not_replayable && <Notice>{kept.not_replayable}</Notice>}
      {kept.error && <Notice tone="danger">{kept.error}</Notice>}
      <Facts
        facts={{
          When: <Time exact value={kept.occurred_at} />,
          Caller: describeCaller(kept),
          Route: kept.route,
          Status: <HttpStatus status={kept.status} />,
          Version: kept.version,
          "Request id": kept.request_id,
        }}
      />
      <Section title="Sent">
        <code className="text-xs wrap-anywhere">{requestLine(kept)}</code>
        <HttpMessage label="request" message={kept.request} />
      </Section>
      {kept.response && (
        <Section title="Answered">
          <HttpMessage label="response" message={kept.response} />
        </Section>
      )}
      <Evidence of={kept} />
    </>
  );
}
