"""Methods for `portico mcp --json-rpc`. A handler takes the request's params."""
from scriptling.mcp.tool import get_request, request_context
from scriptling.runtime.http import _register


def method(name, handler=None):
    """Answers requests for a method. The handler is "module.function", or decorated."""
    return _register({"kind": "method", "name": name}, handler)


def notification(name, handler=None):
    """Takes notifications, which get no answer."""
    return _register({"kind": "notification", "name": name}, handler)


def error(code, message, data=None):
    """For a handler to return in place of a result."""
    details = {} if data is None else {"data": data}
    return {"__jsonrpc_error__": {"code": code, "message": message, **details}}
