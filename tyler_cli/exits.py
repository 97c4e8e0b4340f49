"""Exit statuses, the same for every command."""

from enum import IntEnum

import click


class Exit(IntEnum):
    OK = 0
    FAILED = 1
    BAD_INPUT = 2
    UNDECIDED = 3


class InputError(click.ClickException):
    """Wrong usage or unreadable input. The message names the cause."""

    exit_code = Exit.BAD_INPUT
