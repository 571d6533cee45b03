// Prints its child's process id, and then hangs that child.
import { Executor } from "../executor";
import { raiseWalls } from "../walls";

const entry = process.argv[2]!;
const walls = await raiseWalls({ entry, dataDir: ".portico" });
const executor = new Executor({ entry, log: console, walls });
const job = { program: { content: {} }, lane: "live", timeoutMs: 60_000 } as const;
const { value } = (await executor.run({ ...job, input: { does: "report" } })) as any;
void executor.run({ ...job, input: { does: "hang" } });
setTimeout(() => console.log(String(value.pid)), 100);
