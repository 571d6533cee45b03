export const MAX_TRANSFER_BYTES = 32 * 1024 * 1024;

/** An error as the system would give it. Its `code` picks the exception that the script gets. */
export function systemError(code: string, message: string): NodeJS.ErrnoException {
  return Object.assign(new Error(message), { code });
}

export function tooMuch(what: string): NodeJS.ErrnoException {
  return systemError("EFBIG", `${what} is past the limit of 32 MiB`);
}
