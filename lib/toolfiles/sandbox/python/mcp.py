"""Registers functions as MCP tools, resources and prompts."""
import _host


def _describe(function):
    while hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    return _host.describe(function)


def tool(description=None, params=None, keywords=None, discoverable=False, *,
         name=None, title=None, input_schema=None,
         read_only=False, destructive=None, idempotent=None, open_world=None):
    """A decorator that makes a tool of a function. Its docstring is the default description."""
    if callable(description):
        return tool()(description)

    def decorate(function):
        facts = _describe(function)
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
            "title": title,
            "read_only": read_only,
            "destructive": destructive,
            "idempotent": idempotent,
            "open_world": open_world,
            "input_schema": input_schema,
            "parameters": facts["parameters"],
            "takes_any": facts["takes_any"],
        }
        _host.register(entry, entry["name"], function)
        return function

    return decorate


def resource(uri, name="", description="", mime_type="", template=False, complete=None):
    """A decorator that serves what a function returns at a URI, whose {variables} it is given."""
    if not isinstance(uri, str):
        raise TypeError('resource() needs a URI, as in @mcp.resource("notes://today")')

    def decorate(function):
        import _content

        facts = _describe(function)
        _content.resource(function, facts, uri, name, description, mime_type, template, complete)
        return function

    return decorate


def prompt(description="", arguments=None, complete=None):
    """A decorator that makes a prompt of a function, with its parameters as the arguments."""
    if callable(description):
        return prompt()(description)

    def decorate(function):
        import _content

        _content.prompt(function, _describe(function), description, arguments, complete)
        return function

    return decorate


def transport():
    """How the server is reached: "http" or "stdio"."""
    return _host.ask("transport")
