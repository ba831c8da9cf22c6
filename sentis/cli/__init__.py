"""The `sentis` command, which looks inside ONNX models and at the machine that runs them."""

import signal
import sys
import warnings
from argparse import ArgumentParser
from collections.abc import Sequence

from engine.base.errors import UserError
from engine.base.pipes import CLOSED_PIPE, outliving_readers
from sentis.cli import comparing, doctor, inspecting, profiling, quantizing, tune
from sentis.cli.printing import complain

COMMANDS = {
    "inspect": inspecting,
    "compare": comparing,
    "profile": profiling,
    "quantize": quantizing,
    "doctor": doctor,
    "tune": tune,
}
MISTAKE = 2
"""The exit code that argparse uses too. 1 means that `compare`, `doctor` or `tune` found something."""


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        with outliving_readers(lambda: sys.exit(CLOSED_PIPE)), warnings.catch_warnings():
            options = _parser().parse_args(arguments)
            warnings.showwarning = lambda message, *_: complain(message)
            try:
                return int(COMMANDS[options.command].run(options))
            except (UserError, OSError, OverflowError, MemoryError) as error:
                complain(error)
                return MISTAKE
    except OSError as error:  # The last of the output could not be written.
        complain(error)
        return MISTAKE
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="sentis", description="Looks inside ONNX models, and checks this machine.", allow_abbrev=False
    )
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in COMMANDS.items():
        command = commands.add_parser(name, help=module.SUMMARY, description=module.SUMMARY, allow_abbrev=False)
        module.add_flags(command)
    return parser
