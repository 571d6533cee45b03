"use client";
import { ArrowLeft } from "lucide-react";
import Link from "next/link";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { useApiQuery } from "@/components/api/hooks";
import { Evidence, Fault } from "@/components/execution/evidence";
import { HttpMessage } from "@/components/execution/http-message";
import { runPath } from "@/components/runs/run-labels";
import { useScript } from "@/components/scripts/script-context";
import { useMe } from "@/components/shell/session";
import { Button } from "@/components/ui/button";
import { Facts, Section } from "@/components/ui/card";
import { JsonBlock } from "@/components/ui/code";
import { Notice } from "@/components/ui/notice";
import { QueryView } from "@/components/ui/states";
import { Time } from "@/components/ui/time";
import { versionPath } from "@/components/versions/source-view";
import { OutcomeHeading } from "@/components/workbench/draft-outcome";
import { useJump } from "@/components/workbench/jump";
import { Workbench } from "@/components/workbench/workbench";
import type { FailureDetail } from "@/lib/scripts/activity/schemas";
import { describeSource, FailureBadge } from "./failure-badge";
import { Repair } from "./repair";

interface OpenFailureProps {
  failureId: string;
  onClose(): void;
}

/** One kept failure, beside the editor: read it, replay it against a fix, keep it as a test. */
export function OpenFailure({ failureId, onClose }: OpenFailureProps): ReactNode {
  const { id, name, version } = useScript();
  const query = useApiQuery("GET /portal/scripts/{id}/failures/{failure_id}", {
    id,
    failure_id: failureId,
  });
  const frames = query.data?.version === version ? query.data.frames : [];
  const panel = (
    <>
      <Button
        variant="ghost"
        size="sm"
        icon={ArrowLeft}
        className="-mt-2 -ml-2 self-start"
        onClick={onClose}
      >
        All failures
      </Button>
      <QueryView query={query}>
        {(failure) => (
          <>
            {failure.not_replayable ? (
              <Notice>{failure.not_replayable}</Notice>
            ) : (
              <Repair key={failure.id} failure={failure} />
            )}
            <FailureRecord failure={failure} />
          </>
        )}
      </QueryView>
    </>
  );
  return (
    <Workbench failure={panel} faultLine={frames.findLast(({ file }) => file === name)?.line} />
  );
}

function FailureRecord({ failure }: { failure: FailureDetail }): ReactNode {
  const script = useScript();
  const { isAdmin } = useMe();
  const router = useRouter();
  const jump = useJump();
  const { request, request_id, script_id, source, version } = failure;
  const isCurrent = version === script.version;
  const run = source === "run" && (
    <Link href={runPath({ script_id, run_id: request_id })} className="link">
      Open the run
    </Link>
  );
  const audit = (
    <Link href={`/admin/audit?session_id=${encodeURIComponent(request_id)}`} className="link">
      {request_id}
    </Link>
  );
  return (
    <>
      <OutcomeHeading
        title={source === "endpoint" ? "Failed request" : `Failed ${describeSource(failure)}`}
        durationMs={failure.duration_ms}
      >
        <FailureBadge of={failure} />
      </OutcomeHeading>
      <Fault
        of={failure}
        onJump={(frame) =>
          isCurrent ? jump(frame) : router.push(versionPath(script_id, version, frame.line))
        }
      />
      <div className="text-xs">
        <Facts
          facts={{
            When: <Time exact value={failure.occurred_at} />,
            Version: isCurrent ? version : `${version}; its lines may have moved since`,
            [run ? "Run id" : "Request id"]: isAdmin ? audit : request_id,
            "To resume it": run,
          }}
        />
      </div>
      {request && (
        <Section title="Request">
          <code className="text-xs wrap-anywhere">
            {request.method} {request.path}
            {request.query && `?${request.query}`}
          </code>
          <HttpMessage label="request" message={request} />
          {request.body_truncated && (
            <p className="text-xs text-muted">Only the start of the body was kept.</p>
          )}
        </Section>
      )}
      {failure.arguments !== null && (
        <Section title="Arguments">
          <JsonBlock label="call arguments" value={failure.arguments} />
        </Section>
      )}
      <Evidence of={failure} />
    </>
  );
}
