"""The `sentis` command, which looks inside ONNX models and at the machine that runs them."""

import signal
import sys
import warnings
from argparse import ArgumentParser
from collections.abc import Sequence

from engine.base.errors import UserError
from engine.base.pipes import CLOSED_PIPE, discard_output, is_closed_pipe
from sentis.cli import comparing, doctor, inspecting, profiling, quantizing
from sentis.cli.printing import complain

COMMANDS = {"inspect": inspecting, "compare": comparing, "profile": profiling, "quantize": quantizing, "doctor": doctor}
MISTAKE = 2
"""The exit code that argparse uses too. 1 means that `compare` or `doctor` found something."""


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: complain(message)
            exit_code: int = COMMANDS[options.command].run(options)
        sys.stdout.flush()
        return exit_code
    except (UserError, OSError, OverflowError, MemoryError) as error:
        if is_closed_pipe(error):
            discard_output(sys.stdout)
            return CLOSED_PIPE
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
