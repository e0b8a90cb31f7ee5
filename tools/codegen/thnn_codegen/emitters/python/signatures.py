"""How hand-written functions present themselves: in errors, to `inspect` and in stubs."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from thnn_codegen.conventions.overloads import Origin
from thnn_codegen.emitters.python.library import BoundFunction, BoundOverload
from thnn_codegen.emitters.python.options import Operand
from thnn_codegen.emitters.python.stubs import FunctionStub, Signature
from thnn_codegen.model import ReturnKind

_CONSTANTS = {"true": "True", "false": "False", "NULL": "None", "nullptr": "None"}
_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d*)?(e[-+]?\d+)?")


@dataclass(frozen=True, slots=True)
class _Entry:
    name: str  # with a leading * if it gathers, or * alone
    label: str = ""
    annotation: str = ""
    default: str | None = None


class Presentation:
    """Overloads that differ only in defaults and `out` are shown as one form."""

    def __init__(self, function: BoundFunction) -> None:
        self._function = function
        self._forms: dict[object, list[BoundOverload]] = {}
        for overload in function.overloads:
            self._forms.setdefault(_form_key(overload), []).append(overload)
        self._entries = {key: _merged(form) for key, form in self._forms.items()}

    def signature(self, overload: BoundOverload) -> str:
        entries = self._entries[_form_key(overload)][self._function.method :]
        return f"({', '.join(_spell(entry, entry.label) for entry in entries)})"

    @property
    def doc(self) -> str:
        signatures = dict.fromkeys(map(self.signature, self._function.overloads))
        listing = "\n".join(self._function.name + signature for signature in signatures)
        return "\n\n".join(filter(None, [listing, self._function.doc]))

    @property
    def text_signature(self) -> str:
        """For inspect.signature, which knows nothing of overloads."""
        forms = list(self._entries.values())
        texts = {", ".join(_spell(entry, "", literal=True) for entry in form) for form in forms}
        if len(texts) == 1 and _is_python(forms[0]):
            return f"({texts.pop()})"
        return "(self, /, *args, **kwargs)" if self._function.method else "(*args, **kwargs)"

    @property
    def stub(self) -> FunctionStub:
        signatures = dict.fromkeys(
            Signature(
                tuple(_spell(entry, entry.annotation, literal=True) for entry in entries),
                _result(form[0]),
            )
            for key, form in self._forms.items()
            for entries in _python_forms(self._entries[key], form)
        )
        return FunctionStub(self._function.name, self._function.doc, tuple(signatures))


def _form_key(overload: BoundOverload) -> object:
    values = overload.source.values
    return overload.option, tuple(v.index for v in values if v.origin in (Origin.FRESH, Origin.OUT))


def _merged(form: Sequence[BoundOverload]) -> list[_Entry]:
    fullest = max(form, key=lambda o: (len(o.parameters), len(o.outputs), o.positional_count))
    return list(_entries(fullest, defaults=True))


def _python_forms(entries: list[_Entry], form: Sequence[BoundOverload]) -> Iterator[list[_Entry]]:
    candidates = (
        [entries] if _is_python(entries) else [list(_entries(o, defaults=False)) for o in form]
    )
    for candidate in candidates:
        yield candidate
        for place, entry in enumerate(candidate):
            if entry.name.startswith("*") and entry.name != "*":
                sequence = _Entry(entry.name[1:], annotation="_t.Integers")
                rest = candidate[place + 1 :]
                yield [*candidate[:place], sequence, *[_Entry("*")] * bool(rest), *rest]


def _is_python(entries: Sequence[_Entry]) -> bool:
    """Python allows no positional default ahead of a required parameter."""
    has_default = False
    for entry in entries:
        if entry.name.startswith("*"):
            break
        if has_default and entry.default is None:
            return False
        has_default = entry.default is not None
    return True


def _entries(overload: BoundOverload, *, defaults: bool) -> Iterator[_Entry]:
    operands = overload.option.operands
    keywords = []
    for place, index in enumerate(overload.parameters):
        operand = operands[index]
        assert operand.type is not None
        annotation = operand.type.annotation
        if index == overload.leader and operand.tag == "kTensor":
            annotation = "_Array"
        if operand.optional and not annotation.endswith("None"):
            annotation += " | None"
        entry = _Entry(
            operand.name, operand.type.label, annotation, _default(operand) if defaults else None
        )
        if index == overload.receiver:
            yield _Entry("self")
        elif place >= overload.positional_count:
            keywords.append(entry)
        elif overload.long_args and place == overload.positional_count - 1:
            yield _Entry(f"*{operand.name}", "int", "_t.Integer")
        else:
            yield entry

    if overload.outputs:
        labels = [kind.label for index in overload.outputs if (kind := operands[index].type)]
        array = "_Array" if overload.leader in overload.parameters else "_t.Array"
        if len(labels) == 1:
            keywords.append(_Entry("out", labels[0], f"{array} | None", "None"))
        else:
            annotation = f"_builtins.tuple[{', '.join([array] * len(labels))}] | None"
            keywords.append(_Entry("out", f"({', '.join(labels)})", annotation, "None"))
    if overload.option.generic and overload.leader not in overload.parameters:
        names = {operand.name for operand in operands}
        choosers = {"dtype": "_t.Any", "device": "_builtins.str | None"}
        keywords += [_Entry(n, "", a, "None") for n, a in choosers.items() if n not in names]
    if keywords and not overload.long_args:
        yield _Entry("*")
    yield from keywords


def _default(operand: Operand) -> str | None:
    text, argument = operand.default, operand.argument
    if text is not None and text in (argument.if_true, argument.if_false):
        return str(text == argument.if_true)
    return text and _CONSTANTS.get(text, "-1" if text == "__last_dim" else text)


def _spell(entry: _Entry, kind: str, *, literal: bool = False) -> str:
    default = entry.default
    if (
        literal
        and default
        and default not in _CONSTANTS.values()
        and not _NUMBER.fullmatch(default)
    ):
        default = "..."
    text = f"{entry.name}: {kind}" if kind else entry.name
    return text if default is None else f"{text}{' = ' if kind else '='}{default}"


def _result(overload: BoundOverload) -> str:
    option = overload.option
    if option.option.returns.kind is ReturnKind.CUSTOM:
        return "_t.Any"
    if overload.receiver is not None or overload.leader not in overload.parameters:
        array = "_t.Tensor"
    else:
        array = "_Array" if option.operands[overload.leader].tag == "kTensor" else "_t.Any"
    if option.result is not None:
        return array if option.result.tag == "kTensor" else option.result.result
    items = [array if option.operands[i].tag == "kTensor" else "_t.Any" for i in option.returned]
    return items[0] if len(items) == 1 else f"_builtins.tuple[{', '.join(items)}]"
