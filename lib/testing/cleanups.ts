const cleanups: (() => unknown)[] = [];

/** Undoes something when the current test file ends. */
export function afterFile(cleanup: () => unknown): void {
  cleanups.push(cleanup);
}

/** Undoes the latest first. One that fails must not leave the others to the next file. */
export async function cleanUp(): Promise<void> {
  const cleanup = cleanups.pop();
  if (!cleanup) return;
  try {
    await cleanup();
  } finally {
    await cleanUp();
  }
}
