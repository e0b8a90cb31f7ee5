"""The `ops` form of a kernel: the caller gives the inputs, and gets the results back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from thnn_codegen.model import Argument, Meaning, Role, type_table


class Supply(StrEnum):
    """Where a parameter's value comes from. The last four are taken by keyword alone."""

    HIDDEN = "Hidden"  # the library's state
    REQUIRED = "Required"
    DEFAULT = "Default"  # its default, or else null or false, if left out
    NEW_RESULT = "NewResult"  # a new tensor, if left out
    ZERO_RESULT = "ZeroResult"  # zeros in the shape of its partner, if left out
    OWN_RESULT = "OwnResult"  # the caller's tensor, which is returned
    SCRATCH = "Scratch"  # a new tensor that is not returned, if left out

    @property
    def positional(self) -> bool:
        return self in (Supply.REQUIRED, Supply.DEFAULT)


_RESULTS = (Supply.NEW_RESULT, Supply.ZERO_RESULT, Supply.OWN_RESULT)
_BY_ROLE = {Role.STATE: Supply.HIDDEN, Role.OUT: Supply.NEW_RESULT, Role.BUFFER: Supply.SCRATCH}


@dataclass(frozen=True, slots=True)
class Parameter:
    argument: Argument
    supply: Supply
    partner: int = -1  # the place of the tensor whose gradient a ZERO_RESULT is

    @property
    def returned(self) -> bool:
        is_kept = self.argument.saved and self.argument.role is Role.MODIFIED
        return self.supply in _RESULTS or is_kept


def parameters(arguments: Sequence[Argument], *, nullable: bool = True) -> list[Parameter]:
    """One for each C argument. Without `nullable`, a caller cannot leave out an [OPTIONAL] one."""
    return [_parameter(argument, arguments, nullable) for argument in arguments]


def _parameter(argument: Argument, siblings: Sequence[Argument], nullable: bool) -> Parameter:
    if type_table.is_tensor(argument.type) or argument.role is Role.STATE:
        if argument.role in _BY_ROLE:
            return Parameter(argument, _BY_ROLE[argument.role])
        if argument.result:
            owner = _owner(argument, siblings)
            return Parameter(
                argument, Supply.OWN_RESULT if owner < 0 else Supply.ZERO_RESULT, owner
            )
    if argument.default is not None:
        has_default = True
    elif _is_bool(argument):
        is_switch = any(sibling.modified_if == argument.name for sibling in siblings)
        has_default = is_switch or argument.meaning is Meaning.INPLACE
    elif type_table.without_const(argument.type) == "THGenerator*":
        has_default = True
    else:
        has_default = nullable and argument.nullable and not type_table.scalar(argument.type)
    return Parameter(argument, Supply.DEFAULT if has_default else Supply.REQUIRED)


def _owner(gradient: Argument, siblings: Sequence[Argument]) -> int:
    """The place of the required tensor whose gradient this is, or -1."""
    owners = (
        place
        for place, argument in enumerate(siblings)
        if (argument.origin or argument.name,) == gradient.gradient_of and not argument.nullable
    )
    return next(owners, -1)


def _is_bool(argument: Argument) -> bool:
    scalar = type_table.scalar(argument.type)
    return scalar is not None and scalar.kind == "bool"


def with_implied_marks(argument: Argument, siblings: Sequence[Argument]) -> Argument:
    """Adds the marks that a parameter's name implies, for headers that have none."""
    if argument.name == "inplace" and _is_bool(argument) and not argument.meaning:
        return replace(argument, meaning=Meaning.INPLACE)
    if argument.role not in (Role.MODIFIED, Role.ACCUMULATE) or argument.modified_if:
        return argument
    if argument.name == "output":
        return replace(argument, result=True)
    required = [a.name for a in siblings if type_table.is_tensor(a.type) and not a.nullable]
    if argument.name == "gradInput" and "input" in required:
        return replace(argument, result=True, gradient_of=("input",))
    return argument
