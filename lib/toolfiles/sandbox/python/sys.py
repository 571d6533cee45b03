"""The server's arguments, and a way to stop."""
import _host

argv = _host.ask("argv")
platform = _host.platform
version = "3.11 (Portico)"
version_info = (3, 11, 0, "final", 0)
maxsize = 2**63 - 1
path_sep = "/"


class _Printed:
    """Nothing that a script writes reaches the server's own output, which may carry MCP."""

    def write(self, text):
        print(text, end="")
        return len(text)

    def flush(self):
        pass


stdout = stderr = _Printed()


def exit(code=0):
    """Stops the script: as a success for 0 or None, and otherwise as an error."""
    if not code:
        _host.finish("exit", None)
    _host.finish("error", code if isinstance(code, str) else f"It exited with status {code}.")
