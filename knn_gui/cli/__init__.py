"""The knn-gui command: opens the window, or runs `classify` or `evaluate` without Qt."""

import errno
import io
import os
import sys
from collections.abc import Sequence

from knn_gui.cli.arguments import COMMANDS, parse_command_arguments, parse_launch_arguments
from knn_gui.core.errors import InputError
lazy from knn_gui.app import run
lazy from knn_gui.cli.classify import run_classify
lazy from knn_gui.cli.evaluate import run_evaluate
lazy from knn_gui.cli.output import print_diagnostic
lazy from knn_gui.core.parallel import limit_blas

_EXIT_BAD_INPUT = 2
_EXIT_INTERRUPTED = 130  # 128 + SIGINT
_EXIT_BROKEN_PIPE = 141  # 128 + SIGPIPE
_BROKEN_PIPE_ERRNOS = (errno.EPIPE, errno.EINVAL) if sys.platform == "win32" else (errno.EPIPE,)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line `argv`, by default `sys.argv[1:]`, and return the exit status."""
    args = list(sys.argv[1:] if argv is None else argv)
    _configure_stream_encoding()
    try:
        return _dispatch_command(args)
    except InputError as error:
        print_diagnostic(f"knn-gui: error: {error}")
        return _EXIT_BAD_INPUT
    except KeyboardInterrupt:
        return _EXIT_INTERRUPTED
    except OSError as error:
        if error.errno not in _BROKEN_PIPE_ERRNOS:
            raise
        # Redirect stdout, since Python flushes it again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _EXIT_BROKEN_PIPE


def _configure_stream_encoding() -> None:
    """Escape unencodable output, and use UTF-8 instead of a legacy code page on Windows."""
    is_code_page = sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(
                encoding="utf-8" if is_code_page else None, errors="backslashreplace"
            )


def _dispatch_command(args: list[str]) -> int:
    """Run the subcommand or open the window. Lazy imports load only what that branch needs."""
    if not args or args[0] not in COMMANDS:
        file = parse_launch_arguments(args)
        return run(file)
    arguments = parse_command_arguments(args[0], args[1:])
    # Under CPU contention, BLAS threads block each other and make a search many times slower.
    with limit_blas():
        (run_classify if args[0] == "classify" else run_evaluate)(arguments)
    sys.stdout.flush()
    return 0
