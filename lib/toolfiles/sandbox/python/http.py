"""Routes and middleware for `portico mcp --server`. A handler is "module.function", or decorated."""
import json as _json

import _host


class Request:
    """What a handler is given: method, path, headers, query, path_params, body and context."""

    def __init__(self, fields):
        for name, value in fields.items():
            setattr(self, name, value)

    def __getitem__(self, name):
        return vars(self)[name]

    def json(self):
        """The body as JSON, or None when it is empty."""
        return _json.loads(self.body) if self.body else None

    def header(self, name, default=None):
        return self.headers.get(name.lower(), default)

    def query_param(self, name, default=None):
        return self.query.get(name, default)

    def path_param(self, name, default=None):
        return self.path_params.get(name, default)


def _register(entry, handler):
    def decorate(function):
        facts = _host.describe(function)
        _host.register({**entry, "handler": {"file": facts["file"], "name": facts["name"]}})
        return function

    if handler is None:
        return decorate
    if callable(handler):
        return decorate(handler)
    _host.register({**entry, "handler": handler})


def route(path, handler=None, methods=("GET", "POST", "PUT", "DELETE")):
    """Answers several methods at a path. {name} takes a segment, and a final / all below it."""
    methods = [method.upper() for method in methods]
    return _register({"kind": "route", "path": path, "methods": methods}, handler)


def get(path, handler=None):
    return route(path, handler, ["GET"])


def post(path, handler=None):
    return route(path, handler, ["POST"])


def put(path, handler=None):
    return route(path, handler, ["PUT"])


def patch(path, handler=None):
    return route(path, handler, ["PATCH"])


def delete(path, handler=None):
    return route(path, handler, ["DELETE"])


def middleware(handler):
    """Runs before /mcp, /json-rpc and each route. None lets a request go on; a response stops it."""
    return _register({"kind": "middleware"}, handler)


def not_found(handler):
    """Answers what nothing else does."""
    return _register({"kind": "not_found"}, handler)


def static(path, directory):
    """Serves a folder's files under a path."""
    _host.register({"kind": "static", "path": path, "directory": directory})


def websocket(path, handler=None):
    raise NotImplementedError("Portico does not serve WebSockets")


def _response(status, content_type, body):
    return {"status": status, "headers": {"Content-Type": content_type}, "body": body}


def json(status_code, data):
    return _response(status_code, "application/json", _json.dumps(data))


def html(status_code, content):
    return _response(status_code, "text/html; charset=utf-8", content)


def text(status_code, content):
    return _response(status_code, "text/plain; charset=utf-8", content)


def redirect(location, status=302):
    return {"status": status, "headers": {"Location": location}, "body": ""}


def parse_query(query_string):
    """A dict with each name's value, or its list of values when it has several."""
    from urllib.parse import parse_qs

    parsed = parse_qs(query_string.lstrip("?"), keep_blank_values=True)
    return {name: values if len(values) > 1 else values[0] for name, values in parsed.items()}
