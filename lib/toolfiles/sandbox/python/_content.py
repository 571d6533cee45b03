"""Registers resources and prompts, for scriptling.runtime.mcp."""
import _host

# The MCP Apps extension allows no other type at a ui:// address.
_APP_TYPE = "text/html;profile=mcp-app"


def _check_fit(facts, names, source, optional=()):
    takes = [parameter["name"] for parameter in facts["parameters"]]
    for name in names:
        if name not in takes and not facts["takes_any"]:
            raise ValueError(f"{source} has {name!r}, which {facts['name']}() does not take")
    for name in [parameter["name"] for parameter in facts["parameters"] if not parameter["optional"]]:
        if name not in names and name not in optional:
            raise ValueError(f"{facts['name']}() needs {name!r}, which {source} does not have")


def _completer(target):
    def complete(argument, value, context):
        # A name is looked up late, since its function may be further down the file.
        function = _host.find(target) if isinstance(target, str) else target
        return function(argument, value, context)

    return complete


def _register(entry, function, facts, names, complete):
    completers = {}
    for name, target in (complete or {}).items():
        if name not in names:
            raise ValueError(f"complete has {name!r}, which the {entry['kind']} does not")
        if not (callable(target) or isinstance(target, str)):
            raise TypeError(f"complete[{name!r}] must be a function or the name of one")
        completers[name] = f"{entry['key']} {name}"
        _host.register({"kind": "completer"}, completers[name], _completer(target))
    entry = {key: value for key, value in entry.items() if value not in (None, "")}
    entry.update(completers=completers, parameters=facts["parameters"], takes_any=facts["takes_any"])
    _host.register(entry, entry["key"], function)


def resource(function, facts, uri, name, description, mime_type, template, complete):
    variables = [part.partition("}")[0] for part in uri.split("{")[1:] if "}" in part]
    _check_fit(facts, variables, uri, optional=["__uri"])
    entry = {
        "kind": "resource",
        "key": f"resource {uri}",
        "uri": uri,
        "name": name or uri,
        "description": description or facts["doc"].strip(),
        "mime_type": _APP_TYPE if uri.startswith("ui://") else mime_type,
        "template": bool(template or variables),
    }
    _register(entry, function, facts, variables, complete)


def prompt(function, facts, description, arguments, complete):
    if arguments is None:
        arguments = [{"name": it["name"], "required": not it["optional"]} for it in facts["parameters"]]
    if not all(isinstance(argument, dict) and "name" in argument for argument in arguments):
        raise TypeError('arguments must be a list of dicts, each with a "name"')
    names = [argument["name"] for argument in arguments]
    _check_fit(facts, names, "arguments")
    entry = {
        "kind": "prompt",
        "key": f"prompt {facts['name']}",
        "name": facts["name"],
        "description": description or facts["doc"].strip(),
        "arguments": arguments,
    }
    _register(entry, function, facts, names, complete)
