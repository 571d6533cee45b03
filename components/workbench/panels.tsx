"use client";
import { Activity, type ReactNode, useState } from "react";
import { useScript } from "@/components/scripts/script-context";
import { cn } from "@/components/ui/cn";
import { Tabs } from "@/components/ui/tabs";
import { RequestPanel } from "./request-panel";
import { RunPanel } from "./run-panel";
import { type TestReport, TestsPanel } from "./tests-panel";

type PanelName = "failure" | "request" | "run" | "tests";

interface PanelsProps {
  failure: ReactNode;
  report: TestReport | undefined;
  onReport(report: TestReport): void;
}

/** The ways to try what is in the editor. */
export function Panels({ failure, report, onReport }: PanelsProps): ReactNode {
  const { kind, functions, uses } = useScript();
  const [open, setOpen] = useState<PanelName>(() => {
    if (failure) return "failure";
    if (uses.some((use) => use.kind === "endpoint")) return "request";
    if (kind === "library") return "tests";
    return functions.some(({ name }) => name === "handle") ? "request" : "run";
  });
  const panels: { value: PanelName; label: string; content: ReactNode }[] = [
    { value: "failure", label: "Failure", content: failure },
    { value: "request", label: "Request", content: <RequestPanel /> },
    { value: "run", label: "Run", content: <RunPanel /> },
    { value: "tests", label: "Tests", content: <TestsPanel report={report} onReport={onReport} /> },
  ];
  // A hidden panel keeps its last result, and gives up its keyboard shortcut.
  const tabs = panels
    .filter(({ content }) => content !== undefined)
    .map(({ content, ...tab }) => ({
      ...tab,
      content: (
        <Activity mode={tab.value === open ? "visible" : "hidden"}>
          <div className="flex flex-col gap-3">{content}</div>
        </Activity>
      ),
    }));
  return (
    <Tabs<PanelName>
      keepMounted
      label="Try it"
      tabs={tabs}
      value={open}
      onChange={setOpen}
      className={cn(
        "min-h-0 lg:border-l",
        failure ? "max-lg:order-first max-lg:border-b" : "max-lg:border-t",
      )}
      barClassName="px-4 *:h-12.25"
      panelClassName="relative min-h-0 flex-1 overflow-y-auto p-4"
    />
  );
}
