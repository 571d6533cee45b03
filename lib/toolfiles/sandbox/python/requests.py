"""HTTP requests."""
import json as _json

import _host


class RequestException(OSError):
    def __init__(self, *args, response=None):
        super().__init__(*args)
        self.response = response


class HTTPError(RequestException):
    pass


class ConnectionError(RequestException):
    pass


class Timeout(RequestException):
    pass


class exceptions:
    RequestException = RequestException
    HTTPError = HTTPError
    ConnectionError = ConnectionError
    Timeout = Timeout


class _Headers(dict):
    """Its names are lower-cased, and it finds them in any case."""

    def __getitem__(self, name):
        return super().__getitem__(name.lower())

    def __contains__(self, name):
        return super().__contains__(name.lower())

    def get(self, name, default=None):
        return super().get(name.lower(), default)


class Response:
    def __init__(self, url, status_code, reason, headers, content):
        self.url = url
        self.status_code = status_code
        self.reason = reason
        self.headers = _Headers(headers)
        self.content = content
        self.ok = status_code < 400

    @property
    def text(self):
        charset = self.headers.get("content-type", "").partition("charset=")[2]
        return self.content.decode(charset.split(";")[0].strip('" ') or "utf-8", "replace")

    body = text

    def __getitem__(self, name):
        return getattr(self, name)

    def __bool__(self):
        return self.ok

    def __repr__(self):
        return f"<Response [{self.status_code}]>"

    def json(self):
        return _json.loads(self.content.decode("utf-8-sig"))

    def raise_for_status(self):
        if not self.ok:
            raise HTTPError(f"{self.status_code} {self.reason} for url: {self.url}", response=self)


def _encode(fields):
    from urllib.parse import urlencode

    pairs = fields.items() if isinstance(fields, dict) else fields
    return urlencode([(name, value) for name, value in pairs if value is not None], doseq=True)


def request(method, url, options=None, *, params=None, data=None, json=None, headers=None,
            auth=None, timeout=30, allow_redirects=True):
    """Sends a request. The options may also come as one dict."""
    if options:
        return request(method, url, data=data, **options)
    sent = {name.lower(): str(value) for name, value in (headers or {}).items()}
    if params:
        url += ("&" if "?" in url else "?") + _encode(params)
    if json is not None:
        data = _json.dumps(json)
        sent.setdefault("content-type", "application/json")
    elif isinstance(data, (dict, list)):
        data = _encode(data)
        sent.setdefault("content-type", "application/x-www-form-urlencoded")
    if auth:
        from base64 import b64encode

        sent["authorization"] = "Basic " + b64encode(":".join(auth).encode()).decode()
    if isinstance(timeout, tuple):
        timeout = sum(timeout)
    try:
        return Response(*_host.ask("fetch", method.upper(), url, sent, data, timeout, allow_redirects))
    except TimeoutError as error:
        raise Timeout(str(error)) from None
    except OSError as error:
        raise ConnectionError(str(error)) from None


def get(url, options=None, **named):
    return request("GET", url, options, **named)


def head(url, options=None, **named):
    return request("HEAD", url, options, **named)


def delete(url, options=None, **named):
    return request("DELETE", url, options, **named)


def post(url, data=None, options=None, **named):
    return request("POST", url, options, data=data, **named)


def put(url, data=None, options=None, **named):
    return request("PUT", url, options, data=data, **named)


def patch(url, data=None, options=None, **named):
    return request("PATCH", url, options, data=data, **named)
