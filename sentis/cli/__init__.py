"""The `sentis` command, which looks inside ONNX models."""

import os
import signal
import sys
import warnings
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from engine.errors import UserError
from sentis.cli import comparing, inspecting, profiling, quantizing
from sentis.cli.printing import complain

COMMANDS = {"inspect": inspecting, "compare": comparing, "profile": profiling, "quantize": quantizing}
MISTAKE = 2
"""The exit code that argparse uses too. 1 means that `compare` found something."""
CLOSED_PIPE = 128 + 13


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: complain(message)
            exit_code: int = COMMANDS[options.command].run(options)
        sys.stdout.flush()
        return exit_code
    except BrokenPipeError:
        # The reader has seen enough. Python flushes once more as it exits, and must find somewhere to write.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return CLOSED_PIPE
    except (UserError, OSError, OverflowError, MemoryError) as error:
        complain(error)
        return MISTAKE
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


def _parser() -> ArgumentParser:
    parser = ArgumentParser(prog="sentis", description="Looks inside ONNX models.", allow_abbrev=False)
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in COMMANDS.items():
        command = commands.add_parser(name, help=module.SUMMARY, description=module.SUMMARY, allow_abbrev=False)
        command.add_argument("model", type=Path, metavar="MODEL", help="an ONNX file")
        module.add_flags(command)
    return parser
