import path from "node:path";
import { freePort } from "@/lib/testing/ports";
import { installCondaPeer, startPeer } from "./peers.js";

export const HANDLERS = path.resolve(import.meta.dirname, "../workloads/handlers");

const PACKAGES = ["python=3.11", "fastapi-core", "uvicorn", "uvloop", "httptools", "asyncpg"];

/** Serves fastapi_app.py with one worker and no access log. */
export async function startFastApi(postgresUrl) {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const args = [
    "-m",
    "uvicorn",
    "fastapi_app:app",
    "--host",
    "127.0.0.1",
    "--port",
    `${port}`,
    "--loop",
    "uvloop",
    "--http",
    "httptools",
    "--no-access-log",
  ];
  const env = {
    PYTHONPATH: [import.meta.dirname, HANDLERS].join(path.delimiter),
    PYTHONDONTWRITEBYTECODE: "1",
    DATABASE_URL: postgresUrl,
  };
  const python = installCondaPeer("fastapi", PACKAGES);
  const { pid } = await startPeer(python, args, { readyUrl: url, env });
  return { url, pid };
}
