"""Argument parsers for launching the window and for the subcommands."""

import glob
import re
import sys
from argparse import (
    ArgumentParser,
    ArgumentTypeError,
    BooleanOptionalAction,
    Namespace,
    RawDescriptionHelpFormatter,
)

from knn_gui import __version__
from knn_gui.core.datasets.dataset import Task
from knn_gui.core.parameters import (
    KNNParameters,
    Metric,
    ScalingMethod,
    TieRule,
    VectorizerName,
    Weighting,
)

COMMANDS = ("classify", "evaluate")
DECIMAL_SEPARATORS = {"point": ".", "comma": ","}

_EPILOG = """\
commands:
  knn-gui classify DATA QUERY...   print each query's verdict and neighbors
  knn-gui evaluate DATA            measure the error rate

Add --help to a command for its options."""
_NEGATIVE_NUMBER_PATTERN = re.compile(r"-[\d.,;]")


def parse_launch_arguments(args: list[str]) -> str | None:
    parser = ArgumentParser(
        "knn-gui",
        description="Opens the window, where the k nearest neighbors vote.",
        epilog=_EPILOG,
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "file", nargs="?", metavar="FILE", help="data, a bitmap, an image or a lesson to open"
    )
    parser.add_argument("--version", action="version", version=f"knn-gui {__version__}")
    file: str | None = parser.parse_args(args).file
    return file


def parse_command_arguments(command: str, args: list[str]) -> Namespace:
    parser = ArgumentParser(f"knn-gui {command}")
    parser.add_argument(
        "data",
        metavar="DATA",
        type=_unescape_negative,
        help="digits, dating, iris, penguins, toy, a file, folder or zip",
    )
    (_add_classify_arguments if command == "classify" else _add_evaluate_arguments)(parser)
    _add_model_options(parser)
    _add_table_options(parser)
    # A leading space prevents argparse from parsing -1.5,2 as an option.
    escaped_args = [f" {arg}" if _NEGATIVE_NUMBER_PATTERN.match(arg) else arg for arg in args]
    arguments = parser.parse_intermixed_args(escaped_args)
    if command == "evaluate" and arguments.in_order and arguments.holdout is None:
        parser.error("--in-order needs --holdout")
    if command == "classify" and sys.platform == "win32":
        arguments.queries = [name for arg in arguments.queries for name in _expand_glob(arg)]
    return arguments


def _add_classify_arguments(parser: ArgumentParser) -> None:
    parser.description = "Prints each query's verdict, votes and neighbors."
    parser.add_argument(
        "queries",
        nargs="+",
        metavar="QUERY",
        type=_unescape_negative,
        help="a bitmap, image or table file, a folder or zip of bitmaps, or values such as -1.5,2",
    )
    parser.add_argument(
        "-k", type=_parse_positive_int, default=KNNParameters.k, help="neighbors (default: 3)"
    )


def _add_evaluate_arguments(parser: ArgumentParser) -> None:
    parser.description = "Measures the error on the data's own test part, or else on 10 folds."
    split = parser.add_mutually_exclusive_group()
    split.add_argument("--test", metavar="DATA", help="test on this data")
    split.add_argument(
        "--holdout", metavar="FRACTION", type=_parse_fraction, help="test on this part"
    )
    split.add_argument("--folds", metavar="N", type=_parse_positive_int, help="cross-validate")
    parser.add_argument("--in-order", action="store_true", help="hold out the first rows")
    parser.add_argument(
        "--seed", metavar="N", type=_parse_seed, default=0, help="shuffles the rows (default: 0)"
    )
    parser.add_argument(
        "-k",
        type=_parse_k_range,
        default=str(KNNParameters.k),
        help="neighbors, such as 3 (default) or 1-25",
    )


def _add_model_options(parser: ArgumentParser) -> None:
    for option, choices, default, help_text in (
        ("--metric", Metric, KNNParameters.metric, "default: %(default)s"),
        ("--weights", Weighting, KNNParameters.weights, "default: %(default)s"),
        (
            "--vectorizer",
            VectorizerName,
            KNNParameters.vectorizer,
            "for bitmaps; default: %(default)s",
        ),
        ("--scale", ScalingMethod, None, "for tables; default: minmax, but none for toy"),
        ("--ties", TieRule, None, "how ties are settled; default: all, but book for bitmaps"),
    ):
        parser.add_argument(
            option, choices=list(map(str, choices)), default=default, help=help_text
        )
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")


def _add_table_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("tables (guessed unless given)")
    group.add_argument("--label", metavar="COLUMN", help="its name, or its number from 1")
    group.add_argument("--task", choices=list(map(str, Task)), help="predict a class, or a number")
    group.add_argument("--encoding", metavar="NAME", help="such as utf-8, gbk, big5 or cp1252")
    group.add_argument("--decimal", choices=DECIMAL_SEPARATORS, help="the decimal mark")
    group.add_argument("--header", action=BooleanOptionalAction, help="whether DATA has one")
    group.add_argument("--sheet", metavar="NAME", help="the sheet of DATA to read")
    group.add_argument(
        "--column",
        metavar="N=ROLE",
        type=_parse_column_role,
        action="append",
        default=[],
        help="read column N of DATA as number, category or ignored",
    )


def _unescape_negative(arg: str) -> str:
    return arg[1:] if arg.startswith(" ") and _NEGATIVE_NUMBER_PATTERN.match(arg, 1) else arg


def _expand_glob(arg: str) -> list[str]:
    """Expand * and ?, which Windows shells do not. Return `[arg]` if nothing matches."""
    return sorted(glob.glob(arg.replace("[", "[[]"))) or [arg]  # noqa: PTH207


def _parse_positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"“{text.strip()}” is not a whole number from 1 up")
    return int(text)


def _parse_seed(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"“{text.strip()}” is not a whole number from 0 up")
    return int(text)


def _parse_k_range(text: str) -> range:
    match = re.fullmatch(r"(\d+)(?:-(\d+))?", text)
    if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]):
        raise ArgumentTypeError(f"“{text.strip()}” is neither a count from 1 nor a range like 1-25")
    return range(int(match[1]), int(match[2] or match[1]) + 1)


def _parse_fraction(text: str) -> float:
    if not re.fullmatch(r"0?\.\d*[1-9]\d*", text):
        raise ArgumentTypeError(f"“{text.strip()}” is not a fraction between 0 and 1, like 0.1")
    return float(text)


def _parse_column_role(text: str) -> tuple[int, str]:
    """Parse N=ROLE, where N is 1-based, and return `(0-based index, role)`."""
    column_number, _, role = text.partition("=")
    if role not in ("number", "category", "ignored"):
        raise ArgumentTypeError(f"“{text}” is not like 2=number, 2=category or 2=ignored")
    return _parse_positive_int(column_number) - 1, role
