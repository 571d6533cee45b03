/**
 * One intent, one action. A second press can come at three moments, and each has its guard:
 *
 * - as the second half of a double click, however soon the first was answered;
 * - while the first is under way, before React has drawn the button as busy;
 * - after the answer, while the page that it leads to is still loading.
 */
import { useRouter } from "next/navigation";
import { useEffect, useRef, useTransition } from "react";

/** For the whole page. It also spares a button that the first click brought under the pointer. */
export function useSingleClicks(): void {
  useEffect(() => {
    function dropRepeat(event: MouseEvent): void {
      const onButton = event.target instanceof Element && event.target.closest("button");
      if (event.detail < 2 || !onButton) return;
      event.preventDefault();
      event.stopPropagation();
    }
    addEventListener("click", dropRepeat, true);
    return () => removeEventListener("click", dropRepeat, true);
  }, []);
}

/** Gives a way to start an action that, while one with the same `key` is under way, joins it. */
export function useOneAtATime<Result>(): (
  action: () => Promise<Result>,
  key?: string,
) => Promise<Result> {
  const underWay = useRef(new Map<string, Promise<Result>>());
  return (action, key = "") => {
    const running = underWay.current;
    const result = running.get(key) ?? action().finally(() => running.delete(key));
    running.set(key, result);
    return result;
  };
}

/** Goes to a page, and resolves on arrival. An action that waits for it stays busy until then. */
export function useNavigate(): (href: string, how?: "push" | "replace") => Promise<void> {
  const router = useRouter();
  const [isLoading, startLoading] = useTransition();
  const arrive = useRef<() => void>(undefined);
  useEffect(() => {
    if (isLoading) return () => arrive.current?.();
  }, [isLoading]);
  return (href, how = "push") =>
    new Promise((resolve) => {
      arrive.current = resolve;
      startLoading(() => router[how](href));
    });
}

/** Loads a whole new page in place of this one. It never resolves, so an action stays busy. */
export function leaveFor(href: string): Promise<never> {
  location.replace(href);
  return new Promise(() => {});
}
