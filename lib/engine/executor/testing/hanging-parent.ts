// Prints its child's process id, and then hangs that child.
import { Executor } from "../executor";

const executor = new Executor({ entry: process.argv[2]!, log: console });
const job = { program: { content: {} }, lane: "live", timeoutMs: 60_000 } as const;
const { value } = (await executor.run({ ...job, input: { does: "report" } })) as any;
void executor.run({ ...job, input: { does: "hang" } });
setTimeout(() => console.log(String(value.pid)), 100);
