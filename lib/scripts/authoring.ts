/* eslint-disable @typescript-eslint/no-explicit-any */
type Pending = Record<string, (...args: unknown[]) => Promise<any>> & any;

export interface Authoring {
  directory: Pending;
  history: Pending;
  saver: Pending;
  workbench: Pending;
}
