/** A connection fails because of one of its settings. The message says what to do about it. */
export class SettingError extends Error {
  constructor(
    /** As the API names it, such as `tls.mode`. The stored credential is `secret`. None is the environment. */
    readonly field: string | undefined,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}
