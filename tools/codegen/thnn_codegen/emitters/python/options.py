"""One option of a hand-written block, as the runtime sees it: operands and a result."""

from __future__ import annotations

from dataclasses import dataclass

from thnn_codegen.aten.keys import AtenArgument, AtenDeclaration, AtenOption
from thnn_codegen.conventions.overloads import Origin, Overload
from thnn_codegen.emitters import escaping
from thnn_codegen.emitters.python.descriptors import MAX_PARAMETERS
from thnn_codegen.emitters.python.operands import OperandType, operand_type
from thnn_codegen.model import REFERENCE, ReturnKind, Variant
from thnn_codegen.settings import Settings

_SUPPLIED_BY_TEXT = (Origin.CONSTANT, Origin.EXPRESSION, Origin.SAME)


@dataclass(frozen=True, slots=True)
class Operand:
    """An argument of the C call, or a receiver that the call does not take."""

    argument: AtenArgument
    name: str  # in Python
    type: OperandType | None  # None if the caller can never supply it
    optional: bool = False
    same_as: int | None = None
    text: str = ""  # of a constant or an expression
    mask_source: bool = False  # the results are masks if all such operands are

    @property
    def default(self) -> str | None:
        return None if self.argument.output else self.argument.python_default

    @property
    def flags(self) -> str:
        flags = (self.type.flags if self.type else ()) + ("kOptional",) * self.optional
        flags += ("kMaskSource",) * self.mask_source
        return " | ".join(flags) or "0"

    @property
    def tag(self) -> str:
        return self.type.tag if self.type else "kVoid"


@dataclass(frozen=True, slots=True, eq=False)
class BoundOption:
    index: int
    declaration: AtenDeclaration
    option: AtenOption
    generic: bool  # False in a file that never mentions a placeholder
    operands: tuple[Operand, ...]
    result: OperandType | None  # of the C call; None if operands or custom code give the result
    returned: tuple[int, ...]
    columns: frozenset[tuple[str, str]]  # backends and element types
    auto_gpu: bool

    @property
    def result_tag(self) -> str:
        if self.option.returns.kind is ReturnKind.CUSTOM:
            return "kObject"
        if self.result and self.result.is_mask:
            return "kMask"
        return self.result.tag if self.result else "kVoid"

    @property
    def with_gil(self) -> bool:
        """Code from the block may use Python's API."""
        option = self.option
        code = option.returns.code or option.before_arg_assign or option.before_call
        return option.with_gil or bool(code or option.after_call)

    def find(self, name: str) -> int | None:
        """The index of the first operand of this name."""
        named = (
            index
            for index, operand in enumerate(self.operands)
            if operand.argument.name == name and (operand.type or not operand.argument.is_literal)
        )
        return next(named, None)


def bind_option(index: int, overload: Overload, generic: bool, settings: Settings) -> BoundOption:
    """Binds the option of any one of its overloads."""
    declaration, option = overload.declaration, overload.option
    if len(overload.values) >= MAX_PARAMETERS:
        raise declaration.error(f"has more than {MAX_PARAMETERS - 1} arguments", option.position)
    arguments = [value.argument for value in overload.values]
    taken = ["out"] if any(a.output and not a.positional_output for a in arguments) else []
    names = escaping.identifiers([a.name for a in arguments], "python", taken)
    operands = []
    for value, name in zip(overload.values, names, strict=True):
        argument = value.argument
        is_gathered = argument.long_args and argument.type == "THLongStorage*"
        is_text = argument.is_literal or argument.ignore_check or value.origin is Origin.SAME
        if is_text and value.origin in _SUPPLIED_BY_TEXT:
            operands.append(Operand(argument, "", None, same_as=value.same_as, text=value.text))
            continue
        kind = operand_type(argument.type)
        if kind is None or kind.tag == "kVoid":
            problem = f"{argument.name} has the type '{argument.type}', which Python cannot convert"
            raise declaration.error(problem, argument.position)
        if argument.output and kind.tag != "kTensor":
            raise declaration.error(f"the result {argument.name} is no tensor", argument.position)
        nullable = argument.nullable and "NullableArguments" in settings.plugins
        optional = kind.is_pointer and (nullable or argument.default in ("NULL", "nullptr"))
        name = "ints" if is_gathered and name in ("_long_args", "long_args") else name
        mask_source = option.keeps_masks and kind.holds_elements and not argument.output
        operands.append(Operand(argument, name, kind, optional, mask_source=mask_source))
    if option.keeps_masks and not any(o.mask_source and o.tag != "kReal" for o in operands):
        raise declaration.error("keeps_masks needs a tensor to read", option.position)

    has_self = any(operand.type and operand.argument.name == "self" for operand in operands)
    if generic and Variant.METHOD in option.variants and not has_self:
        receiver = AtenArgument("THTensor*", "self", option.position)
        operands.append(Operand(receiver, "self", operand_type(receiver.type)))

    returned = tuple(source_of(operands, index, declaration) for index in option.returns.arguments)
    if any(operands[index].type is None for index in returned):
        raise declaration.error(
            "returns a constant, which Python has no value for", option.position
        )
    return BoundOption(
        index=index,
        declaration=declaration,
        option=option,
        generic=generic,
        operands=tuple(operands),
        result=_result_type(declaration, option),
        returned=returned,
        columns=frozenset(overload.pairs),
        auto_gpu=option.auto_gpu and "AutoGPU" in settings.plugins,
    )


def source_of(
    operands: list[Operand] | tuple[Operand, ...], index: int, block: AtenDeclaration
) -> int:
    """Follows repeats and references to the operand that holds the value."""
    for _ in operands:
        same_as = operands[index].same_as
        if same_as is None:
            return index
        index = same_as
    raise block.error(f"'{REFERENCE} {index}' refers to itself", operands[index].argument.position)


def _result_type(declaration: AtenDeclaration, option: AtenOption) -> OperandType | None:
    if option.returns.kind is not ReturnKind.TYPE:
        return None
    kind = operand_type(option.returns.type)
    if kind is None or not kind.result:
        problem = f"returns the type '{option.returns.type}', which Python cannot convert"
        raise declaration.error(problem, option.position)
    return kind
