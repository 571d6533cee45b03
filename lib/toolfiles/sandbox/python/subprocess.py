"""Runs programs. Their output is text unless text=False."""
import _host

PIPE = -1
STDOUT = -2
DEVNULL = -3


class SubprocessError(Exception):
    pass


class CalledProcessError(SubprocessError):
    def __init__(self, returncode, cmd, output=None, stderr=None):
        super().__init__(f"Command '{cmd}' returned non-zero exit status {returncode}.")
        self.returncode = returncode
        self.cmd = cmd
        self.output = self.stdout = output
        self.stderr = stderr


class TimeoutExpired(SubprocessError):
    def __init__(self, cmd, timeout):
        super().__init__(f"Command '{cmd}' timed out after {timeout} seconds")
        self.cmd = cmd
        self.timeout = timeout


class CompletedProcess:
    def __init__(self, args, returncode, stdout, stderr):
        self.args = args
        self.returncode = returncode
        self.stdout = stdout
        self.stderr = stderr

    def check_returncode(self):
        if self.returncode:
            raise CalledProcessError(self.returncode, self.args, self.stdout, self.stderr)


def _command(args, shell):
    if isinstance(args, str):
        return ["/bin/sh", "-c", args] if shell else args.split()
    words = [str(word) for word in args]
    return ["/bin/sh", "-c", *words] if shell else words


def run(args, options=None, *, capture_output=False, shell=False, cwd=None, timeout=None,
        check=False, text=True, encoding="utf-8", input=None, env=None,
        stdin=None, stdout=None, stderr=None):
    """Runs a program to its end. Output that is not captured counts as printed."""
    if options:
        return run(args, **options)
    if isinstance(input, str):
        input = input.encode(encoding)
    try:
        folder = cwd and str(cwd)
        code, out, err = _host.ask("spawn", _command(args, shell), folder, env, input, timeout)
    except TimeoutError:
        raise TimeoutExpired(args, timeout) from None
    if stderr == STDOUT:
        out, err = out + err, b""

    def collect(data, target):
        if not capture_output and target != PIPE:
            if target != DEVNULL:
                print(data.decode(encoding, "replace"), end="")
            data = b""
        return data.decode(encoding, "replace") if text else data

    completed = CompletedProcess(args, code, collect(out, stdout), collect(err, stderr))
    if check:
        completed.check_returncode()
    return completed


def check_output(args, **options):
    """Runs a program and gives its output, or raises CalledProcessError."""
    return run(args, stdout=PIPE, check=True, **options).stdout
