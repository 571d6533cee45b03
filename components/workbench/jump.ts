import { createContext, use } from "react";
import type { Position } from "@/components/editor/code-editor";

export const JumpContext = createContext<(position: Position) => void>(() => {});

/** Moves the editor's cursor, from a panel beside it. */
export function useJump(): (position: Position) => void {
  return use(JumpContext);
}
