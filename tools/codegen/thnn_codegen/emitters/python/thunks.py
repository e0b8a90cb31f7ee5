"""The C++ statements that call one option in one column."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator

from thnn_codegen.aten.keys import AtenArgument
from thnn_codegen.emitters import escaping
from thnn_codegen.emitters.python.options import BoundOption, Operand, source_of
from thnn_codegen.errors import CodegenError
from thnn_codegen.model import EXPRESSION, Callee, ReturnKind, type_table

_TAKEN = ("_call", "_dim", "real", "accreal")
_WORD = re.compile(r"(?!(?:true|false|NULL|nullptr)$)[A-Za-z]\w*")


class Thunk:
    def __init__(self, bound: BoundOption, column: type_table.Column) -> None:
        self._bound = bound
        self._option = bound.option
        self._column = column
        self._operands = bound.operands[: len(bound.option.arguments)]
        self._locals = escaping.identifiers(
            [operand.argument.name for operand in self._operands], "cpp", _TAKEN
        )

    def statements(self) -> Iterator[str]:
        option = self._option
        if option.before_arg_assign:
            yield self._substitute(option.before_arg_assign, self._raw)
        # Defaults come last, so that they may name the other arguments.
        supplied = [i for i, operand in enumerate(self._operands) if operand.type]
        for index in sorted(supplied, key=lambda i: self._operands[i].default is not None):
            yield self._declaration(index)
        for step in (self._check_rank, self._wrap_dim, self._broadcast, self._resize):
            for index in supplied:
                yield from step(self._operands[index].argument, self._locals[index])
        if option.before_call:
            yield self._substitute(option.before_call, self._expression)
        yield self._call()
        if option.after_call:
            yield self._substitute(option.after_call, self._expression)
        yield from self._scalar_check()

    def _error(self, message: str, argument: AtenArgument | None = None) -> CodegenError:
        return self._bound.declaration.error(message, (argument or self._option).position)

    def _raw(self, index: int) -> str:
        index = source_of(self._operands, index, self._bound.declaration)
        kind = self._operands[index].type
        return (
            kind.read(f"_call.values[{index}]", self._column) if kind else self._expression(index)
        )

    def _expression(self, index: int) -> str:
        index = source_of(self._operands, index, self._bound.declaration)
        operand = self._operands[index]
        if operand.argument.type == EXPRESSION:
            return re.sub(
                r"\{(\d+)\}", lambda n: self._expression(int(n[1])), operand.argument.name
            )
        return self._locals[index] if operand.type else operand.text

    def _substitute(self, code: str, spell: Callable[[int], str]) -> str:
        def replace(match: re.Match[str]) -> str:
            if len(match[1]) > 9 or int(match[1]) >= len(self._operands):
                raise self._error(f"{match[0]} names no argument")
            return spell(int(match[1]))

        return re.sub(r"\$arg(\d+)", replace, re.sub(r"\$\{(arg\d+)\}", r"$\1", code)).rstrip()

    def _declaration(self, index: int) -> str:
        operand = self._operands[index]
        assert operand.type is not None
        argument, spelling, value = (
            operand.argument,
            operand.type.spelling(self._column),
            self._raw(index),
        )
        default = self._default(operand, spelling)
        if argument.if_true is not None or argument.if_false is not None:
            if argument.if_true is None or argument.if_false is None or operand.tag != "kBool":
                raise self._error("if_true and if_false go together, on a bool", argument)
            spelling = "auto"
            value = f"({value} ? {_choice(argument.if_true)} : {_choice(argument.if_false)})"
        if default is not None:
            value = f"_call.given >> {index} & 1 ? {value} : {default}"
        return f"[[maybe_unused]] {spelling} {self._locals[index]} = {value};"

    def _default(self, operand: Operand, spelling: str) -> str | None:
        argument, text = operand.argument, operand.default
        if text is None:
            return None
        if argument.if_true is not None and argument.if_false is not None:
            choices = {"true": argument.if_true, "false": argument.if_false}
            if text not in choices.values() and text not in choices:
                raise self._error(f"the default {text} is neither if_true nor if_false", argument)
            return _choice(text if text in choices.values() else choices[text])
        if text == "__last_dim":
            owner = argument.wrap_dim.tensor if argument.wrap_dim else "self"
            text = f"{self._named(owner, argument, 'kTensor')}->ndim - 1"
        if text in ("NULL", "nullptr"):
            return "nullptr"
        return f"thnn::python::cast<{spelling}>({text})"

    def _named(self, name: str, user: AtenArgument, *tags: str) -> str:
        """The local variable of the argument that one of `user`'s keys names."""
        index = self._bound.find(name)
        if index is None or index >= len(self._operands) or self._operands[index].tag not in tags:
            raise self._error(f"{user.name} refers to {name}, which is no tensor argument", user)
        return self._locals[index]

    def _tensor(self, argument: AtenArgument, name: str | None = None) -> str:
        name = name or argument.name
        return f"{escaping.c_string(name)}, {self._named(name, argument, 'kTensor')}"

    def _axes(self, argument: AtenArgument, axes: Iterable[tuple[str, int]]) -> str:
        return _braced(f"{{{self._tensor(argument, name)}, {axis}}}" for name, axis in axes)

    def _check_rank(self, argument: AtenArgument, _: str) -> Iterator[str]:
        if argument.assert_ndim is not None:
            yield _step(f"expect_ndim({self._tensor(argument)}, {argument.assert_ndim})")

    def _wrap_dim(self, argument: AtenArgument, local: str) -> Iterator[str]:
        if argument.wrap_dim is None:
            return
        scalar = type_table.scalar(type_table.concrete_type(argument.type, self._column))
        if scalar is None or scalar.kind != "int":
            raise self._error(f"{argument.name} has wrap_dim, but is no integer", argument)
        owner = self._named(argument.wrap_dim.tensor, argument, "kTensor", "kTensors")
        is_list = self._operands[self._locals.index(owner)].tag == "kTensors"
        ndim = f"{owner} && {owner}->size ? {owner}->data[0]" if is_list else f"{owner} ? {owner}"
        rank = f"({ndim}->ndim : 0) + {argument.wrap_dim.extra}"
        wrap = f"_call.wrap_dim({escaping.c_string(argument.name)}, &_dim, {rank})"
        yield f"if (int64_t _dim = {local}; {wrap}) {local} = _dim; else return;"

    def _broadcast(self, argument: AtenArgument, _: str) -> Iterator[str]:
        rule = argument.broadcast
        if rule is None:
            return

        def named(name: str) -> str:
            return f"{{{escaping.c_string(name)}, &{self._named(name, argument, 'kTensor')}}}"

        tensors = [named(name) for name in (argument.name, *rule.partners)]
        for partner, element in zip(rule.partners, rule.types, strict=False):
            kind = self._operands[self._bound.find(partner) or 0].type
            if kind is None or kind.dtype != f"TH_{element.upper()}":
                raise self._error(f"{partner} is not declared as a {element} tensor", argument)
        if rule.dims:
            yield _step(f"expand({tensors[0]}, {self._axes(argument, rule.dims)})")
        else:
            flags = f"{str(rule.inplace).lower()}, {str(rule.fallback).lower()}"
            yield _step(f"broadcast({_braced(tensors)}, {flags})")

    def _resize(self, argument: AtenArgument, _: str) -> Iterator[str]:
        if isinstance(argument.resize, str):
            model = self._named(argument.resize, argument, "kTensor", "kIntegers")
            is_list = self._operands[self._locals.index(model)].tag == "kIntegers"
            shape = f"{model}->size, {model}->data" if is_list else f"{model}->ndim, {model}->size"
            yield f"if ({model}) {_step(f'resize({self._tensor(argument)}, {shape})')}"
        elif argument.resize:
            axes, scalars = (
                self._axes(argument, argument.resize),
                str(argument.resize_scalar).lower(),
            )
            yield _step(f"resize({self._tensor(argument)}, {axes}, {scalars})")
        if argument.cpu_zero and not self._column.cuda:
            yield _step(f"zero({self._named(argument.name, argument, 'kTensor')})")

    def _call(self) -> str:
        option = self._option
        if option.callee is Callee.PLAIN or not self._bound.generic:
            callee = option.cname
        elif option.callee is Callee.STORAGE:
            callee = f"THStorage_({option.cname})"
        else:
            callee = f"{'THSTensor_' if option.sparse else 'THTensor_'}({option.cname})"
        call = f"{callee}({', '.join(map(self._expression, range(len(self._operands))))})"
        if option.returns.kind is ReturnKind.CUSTOM:
            body = option.returns.code.replace("{expr}", call)
            return (
                f"_call.result.pointer = [&]() -> PyObject* {{\n  {body}\n  ;Py_RETURN_NONE;\n}}();"
            )
        if self._bound.result is None or self._bound.result.tag == "kVoid":
            return f"{call};"
        conversion = self._bound.result.conversion(self._column)
        return f"_call.result.{conversion.member if conversion else 'pointer'} = {call};"

    def _scalar_check(self) -> Iterator[str]:
        condition = self._option.scalar_check
        if not condition:
            return
        results = [
            self._locals[i] for i in self._bound.returned if self._operands[i].tag == "kTensor"
        ]
        results += ["_call.result.tensor"] * (self._bound.result_tag in ("kTensor", "kMask"))
        if not results:
            raise self._error("scalar_check needs a tensor result")
        test = "" if condition is True else f" && ({condition})"
        for result in results:
            yield f"if (!THGetLastError(){test}) _call.make_scalar({result});"


def _step(call: str) -> str:
    return f"if (!_call.{call}) return;"


def _braced(items: Iterable[str]) -> str:
    return f"{{{', '.join(items)}}}"


def _choice(text: str) -> str:
    """An if_true or if_false value. A bare word, such as LAPACK's U, is a string."""
    return f'+"{text}"' if _WORD.fullmatch(text) else text
