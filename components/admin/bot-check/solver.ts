import type { Challenge } from "@/lib/triggers/endpoints/botcheck/settings";

interface Solver {
  solve(challenge: Challenge, options: { container: HTMLElement | null }): Promise<string>;
}

function loadedSolver(): Solver | undefined {
  return (window as { PlatformBotCheck?: Solver }).PlatformBotCheck;
}

/** The very script that visitors' pages load. */
export async function loadSolver(): Promise<Solver> {
  if (!loadedSolver()) {
    await new Promise((settle) => {
      const attributes = { src: "/botcheck/solver.js", onload: settle, onerror: settle };
      document.head.append(Object.assign(document.createElement("script"), attributes));
    });
  }
  const solver = loadedSolver();
  if (!solver) throw new Error("/botcheck/solver.js could not be loaded.");
  return solver;
}
