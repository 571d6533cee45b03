type Stop = () => void | Promise<void>;

/** Stops services in the reverse of the order that they started in. */
export class Lifecycle {
  private readonly stops: Stop[] = [];

  constructor(private readonly onError: (error: unknown) => void) {}

  onStop(stop: Stop): void {
    this.stops.push(stop);
  }

  async stop(): Promise<void> {
    for (const stop of this.stops.splice(0).reverse()) {
      try {
        await stop();
      } catch (error) {
        this.onError(error);
      }
    }
  }
}
