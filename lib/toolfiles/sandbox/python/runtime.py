"""What a set-up script registers with: http, jsonrpc and mcp."""
import scriptling.runtime.http as http
import scriptling.runtime.jsonrpc as jsonrpc
import scriptling.runtime.mcp as mcp
