"""Reads a tool's arguments and answers it. Every return_* function stops the script."""
import _host

_params = None
_remembered = {}


def _get(name, convert, default):
    global _params
    if _params is None:
        _params = _host.input("params") or {}
    value = _params.get(name)
    if value is None or (isinstance(value, str) and not value.strip()):
        return default
    try:
        return convert(value)
    except (TypeError, ValueError):
        return default


def _to_int(value):
    return int(float(value)) if isinstance(value, str) and "." in value else int(value)


def _to_bool(value):
    if isinstance(value, str):
        return value.strip().lower() not in ("false", "0")
    return bool(value)


def _to_list(value):
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    if not isinstance(value, list):
        raise TypeError("not a list")
    return value


def _get_each(name, convert, default):
    items = _get(name, lambda value: [convert(item) for item in _to_list(value)], default)
    return [] if items is None else items


def get_string(name, default=""):
    """An argument as text, trimmed. A blank one gives the default."""
    return _get(name, lambda value: str(value).strip(), default)


def get_int(name, default=0):
    """An argument as an int."""
    return _get(name, _to_int, default)


def get_float(name, default=0.0):
    """An argument as a float."""
    return _get(name, float, default)


def get_bool(name, default=False):
    """An argument as a bool. The strings "false" and "0" are False."""
    return _get(name, _to_bool, default)


def get_list(name, default=None):
    """An argument as a list. A string is split at its commas."""
    return _get_each(name, lambda item: item, default)


def get_string_list(name, default=None):
    """An argument as a list of strings."""
    return _get_each(name, str, default)


def get_int_list(name, default=None):
    """An argument as a list of ints."""
    return _get_each(name, _to_int, default)


def get_float_list(name, default=None):
    """An argument as a list of floats."""
    return _get_each(name, float, default)


def get_bool_list(name, default=None):
    """An argument as a list of bools."""
    return _get_each(name, _to_bool, default)


def get_value(name, default=None):
    """An argument as it was sent, such as a dict or untrimmed text."""
    return _get(name, lambda value: value, default)


def get_request():
    """The HTTP request that this call came in, without its body, or None when there is none."""
    from scriptling.runtime.http import Request

    fields = _host.ask("request")
    return fields and Request(fields)


def request_context():
    """What the middleware left in request.context, such as who is calling."""
    fields = _host.ask("request")
    return fields["context"] if fields else {}


def return_string(text):
    """Answers with text. Bytes, such as base64.b64encode gives, are read as UTF-8."""
    _host.finish("text", text.decode() if isinstance(text, bytes) else str(text))


def return_object(obj):
    """Answers with JSON."""
    _host.finish("json", obj)


def return_structured(obj):
    """Answers with a dict, as structuredContent and as JSON text."""
    if not isinstance(obj, dict):
        raise TypeError(f"return_structured takes a dict, not {type(obj).__name__}")
    return_object(obj)


def return_toon(obj):
    """Answers in TOON, which takes fewer tokens than JSON."""
    _host.finish("toon", obj)


def return_error(message):
    """Answers with an error that the caller reads."""
    _host.finish("error", str(message))


def image(data, mime_type="image/png"):
    """An image for return_content, from bytes or base64 text."""
    return {"type": "image", "data": data, "mimeType": mime_type}


def audio(data, mime_type="audio/wav"):
    """A sound for return_content, from bytes or base64 text."""
    return {"type": "audio", "data": data, "mimeType": mime_type}


def resource(uri, content, mime_type=None):
    """An embedded resource for return_content, from text or bytes."""
    is_text = isinstance(content, str)
    mime_type = mime_type or ("text/plain" if is_text else "application/octet-stream")
    field = "text" if is_text else "blob"
    return {"type": "resource", "resource": {"uri": uri, "mimeType": mime_type, field: content}}


def return_content(*blocks):
    """Answers with any mix of strings, image(), audio() and resource()."""
    _host.finish("content", blocks)


def progress(progress, total=None, message=None):
    """Tells a client that asked for it how far the tool has come."""
    _host.ask("progress", progress, total, message)


def log(message, level="info"):
    """Sends the client a log message."""
    _host.ask("log", level, message)


# Portico offers no elicitation, so these answer as Scriptling does for a client that has none.


def can_ask():
    """Whether the person can be asked a question: never."""
    return False


def confirm(message):
    """False, since nobody can be asked."""
    return False


def ask(message, schema, key=""):
    """None, since nobody can be asked."""
    return None


def remember(name, value):
    """Keeps a value for recall(), until the call ends."""
    _remembered[name] = value


def recall(name, default=None):
    """What remember() kept."""
    return _remembered.get(name, default)
