import { RUN_SOURCE } from "../activity/schemas";
import type { Failure, Target } from "./incidents";
import type { Notice } from "./notice";

export interface Question {
  scriptId: string;
  scriptName: string;
  question: string;
  roles: readonly string[];
  /** A call of a tool waits, and not a run. `scriptName` is then the tool's name. */
  isCall?: boolean;
}

function nameOf(scriptName: string, { source, name }: Target): string {
  if (source === RUN_SOURCE) return `${name}() of ${scriptName}`;
  return name === scriptName ? `the ${source} ${name}` : `the ${source} ${name} of ${scriptName}`;
}

function timeOf(instant: number | Date): string {
  return `${new Date(instant).toISOString().slice(0, 19).replace("T", " ")} UTC`;
}

export function failureNotice(
  scriptName: string,
  failure: Failure,
  { isFurther, isLast }: { isFurther: boolean; isLast: boolean },
): Notice {
  const { scriptId, source, version, at, message, page, interrupted } = failure;
  const name = nameOf(scriptName, failure);
  const failing = `${name} is failing${isFurther ? " in another way" : ""}`;
  const call = source === RUN_SOURCE ? "A run" : "A call";
  return {
    audience: { ownerOf: scriptId },
    subject: `Portico: ${interrupted ? `a run of ${name} was interrupted` : failing}`,
    paragraphs: [
      interrupted
        ? `${call} of version ${version} was interrupted at ${timeOf(at)}. It waits for a person to resume or stop it.`
        : `${call} of version ${version} failed at ${timeOf(at)}:`,
      isLast
        ? "It has had many notices, so Portico holds back those of its failures for up to a day."
        : "Portico will not write about this cause again until it has recovered.",
    ],
    // An interrupted run's message holds the data that it was sending.
    quote: interrupted ? undefined : message,
    page,
  };
}

export function recoveryNotice(
  scriptName: string,
  past: Target & { failures: number; failedAt: Date },
): Notice {
  const { scriptId, source, failures, failedAt } = past;
  const count = failures === 1 ? "once," : `${failures.toLocaleString("en")} times, last`;
  return {
    audience: { ownerOf: scriptId },
    subject: `Portico: ${nameOf(scriptName, past)} has recovered`,
    paragraphs: [
      `It failed ${count} at ${timeOf(failedAt)}, and has succeeded since.`,
      "Portico has not repeated what failed.",
    ],
    page: `/automations/${scriptId}/${source === RUN_SOURCE ? "runs" : "failures"}`,
  };
}

export function questionNotice({ scriptName, question, roles, isCall }: Question): Notice {
  return {
    audience: { roles },
    subject: `Portico: ${scriptName} asks for approval`,
    paragraphs: [`A ${isCall ? "call" : "run"} of ${scriptName} is waiting for an answer:`],
    quote: question,
    page: "/approvals",
  };
}

export function trialNotice(userId: string): Notice {
  return {
    audience: { userId },
    subject: "Portico: a test of alerts",
    paragraphs: ["An administrator sent this to try Portico's alerts. Nothing has failed."],
    page: "/admin/settings/alerts",
  };
}
