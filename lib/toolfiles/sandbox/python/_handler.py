"""Calls one function of a file, for a route or a JSON-RPC method."""
import _entry
import _host


def _call(function, kind, argument):
    if kind == "method":
        return function(argument)
    from scriptling.runtime.http import Request

    request = Request(argument)
    return {"response": function(request), "context": request.context}


_call(getattr(_entry, _host.input("name")), _host.input("kind"), _host.input("argument"))
