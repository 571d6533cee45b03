import { ADMIN_ENV, createDeployment } from "@/lib/testing/deployment";
import { PorticoProcess } from "@/lib/testing/portico-process";

export type Env = Record<string, string | undefined>;

/**
 * Runs the real `portico serve` on empty storage, afresh for each file of tests. Which files a
 * worker gets depends on timing, so one file must never see what another has stored.
 */
export class FileServers {
  private current?: { file: string; portico: PorticoProcess; remove(): Promise<void> };

  constructor(
    private readonly env: Env,
    private readonly postgresUrl: string | undefined,
  ) {}

  async of(file: string): Promise<PorticoProcess> {
    if (this.current?.file === file) return this.current.portico;
    await this.stop();
    const { env, remove } = await createDeployment(this.postgresUrl);
    const portico = new PorticoProcess({ ...ADMIN_ENV, ...env, ...this.env });
    this.current = { file, portico, remove };
    return portico.start();
  }

  async stop(): Promise<void> {
    const { current } = this;
    this.current = undefined;
    await current?.portico.stop();
    await current?.remove();
  }
}
