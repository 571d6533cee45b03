import { freePort } from "@/lib/testing/ports";
import { installCondaPeer, startPeer } from "./peers.js";

/** No update check, banner or log line for each request. */
export const FASTMCP_ENV = {
  FASTMCP_CHECK_FOR_UPDATES: "off",
  FASTMCP_SHOW_SERVER_BANNER: "false",
  FASTMCP_LOG_LEVEL: "ERROR",
  OTEL_SDK_DISABLED: "true",
};

/** Installs FastMCP from conda-forge, once, and returns its Python. */
export function installFastMcp() {
  return installCondaPeer("fastmcp", ["fastmcp=3.1"]);
}

/** Serves `tools`, Python that decorates with `@mcp.tool`, over stateless HTTP. Returns the address. */
export async function startFastMcp(tools) {
  const port = await freePort();
  const program = `
from fastmcp import FastMCP
mcp = FastMCP("peer")
${tools}
mcp.run(transport="http", host="127.0.0.1", port=${port}, stateless_http=True, json_response=True,
        show_banner=False, log_level="error")
`;
  const url = `http://127.0.0.1:${port}/mcp`;
  await startPeer(installFastMcp(), ["-c", program], { readyUrl: url, env: FASTMCP_ENV });
  return url;
}
