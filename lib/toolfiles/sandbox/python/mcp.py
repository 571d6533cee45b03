"""Registers functions as MCP tools."""
import _host


def tool(description=None, params=None, keywords=None, discoverable=False, *,
         name=None, read_only=False, input_schema=None):
    """A decorator that makes a tool of a function. Its docstring is the default description."""
    if callable(description):
        return tool()(description)

    def decorate(function):
        inner = function
        while hasattr(inner, "__wrapped__"):
            inner = inner.__wrapped__
        facts = _host.describe(inner)
        known = [parameter["name"] for parameter in facts["parameters"]]
        for key in params or {}:
            if key not in known:
                raise ValueError(f"params has {key!r}, which {facts['name']}() does not take")
        entry = {
            "kind": "tool",
            "name": name or facts["name"],
            "description": description or facts["doc"],
            "params": params or {},
            "keywords": keywords or [],
            "discoverable": discoverable,
            "read_only": read_only,
            "input_schema": input_schema,
            "parameters": facts["parameters"],
            "takes_any": facts["takes_any"],
        }
        _host.register(entry, entry["name"], function)
        return function

    return decorate


def transport():
    """How the server is reached: "http" or "stdio"."""
    return _host.ask("transport")
