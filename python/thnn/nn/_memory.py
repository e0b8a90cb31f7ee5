"""Working memory, of which each thread has its own for each module."""

from __future__ import annotations

import inspect
import threading
import weakref
from typing import TYPE_CHECKING, Any

from thnn.nn._arrays import Value, glimpse, may_be_same, same_values

if TYPE_CHECKING:
    from thnn.nn._calls import Call, Trail, Turn
    from thnn.nn._structure import Structure
    from thnn.nn._wiring import Wiring

NEEDS_FORWARD = "backward needs a call of forward first"
_ABSENT: Any = object()

# The outermost call that each thread is in, by the thread's identifier and oldest first.
running: dict[int, Call] = {}


class Stamp:
    """What a network's forward call leaves in each of the modules that it ran."""

    # During a backward call that follows it, whether that got the same input. Otherwise None.
    matches: bool | None = None

    def __init__(self, given: Any, input: Value, thorough: bool) -> None:
        # It may outlast many calls, and so must not keep the input.
        self.thorough, self.glimpsed = thorough, glimpse(given, input, thorough)

    def fits(self, given: Any, input: Value) -> bool:
        return may_be_same(self.glimpsed, glimpse(given, input, self.thorough))


class Memory:
    """One thread's working memory for one module.

    It holds the module's private attributes under their own names. A public one that a call
    assigned is here too, paired with that call.
    """

    last_forward: Call | None = None
    # The input of the last backward call. After a forward call, None or that call's `Stamp`.
    went_back_from: Any = None
    # Of a container's last input. It tells a trunk that another network has run it.
    _glimpsed: Any = None
    # An empty tensor of the type that the kernels were chosen for.
    _like: Any = None
    wiring: Wiring | None = None
    # What a kernel gets for a tensor that is left out.
    nothing = None

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...
        def __setattr__(self, name: str, value: Any) -> None: ...


class Shared:
    """What all threads know of a module."""

    def __init__(self) -> None:
        self.memories: set[weakref.ref[Memory]] = set()
        self.structure: Structure | None = None
        # The last forward call of any thread. This alone keeps memory after its thread has ended.
        self.latest: tuple[Call, Trail] | None = None
        # When the module last went forward, through whichever root.
        self.turn: Turn | None = None

    def forget_structure(self) -> None:
        structure, self.structure = self.structure, None
        if structure is not None:  # past calls still point to it, and must not keep old tensors
            structure.parameters = None

    def clear(self) -> None:
        self.forget_structure()
        self.latest = None
        for reference in list(self.memories):
            if (memory := reference()) is not None:
                vars(memory).clear()


class Workspace(threading.local):
    """A module's `own` memory in this thread, which Python frees when the thread ends."""

    trail: Trail | None = None
    is_visited = False

    def __init__(self, shared: Shared) -> None:
        self.shared, self.own = shared, Memory()
        shared.memories.add(weakref.ref(self.own, shared.memories.discard))

    def __reduce__(self) -> tuple[Any, ...]:
        return Workspace, (Shared(),)


class LazyWorkspace:
    """Gives a module its workspace at the first use, since a pickle's constructor never runs."""

    def __get__(self, module: object, owner: type) -> Workspace:
        if module is None:
            return self  # type: ignore[return-value]
        workspace: Workspace = vars(module).setdefault("_thread_workspace", Workspace(Shared()))
        return workspace


class WorkingAttribute:
    """Makes `module.name` look in the thread's memory, ahead of the instance and the class."""

    def __init__(self, name: str, default: Any) -> None:
        self.name, self.default, self.is_private = name, default, name.startswith("_")

    def __get__(self, module: Any, owner: type) -> Any:
        value = self.default
        if module is not None:
            own = vars(module._thread_workspace.own).get(self.name, _ABSENT)
            if own is not _ABSENT:
                if self.is_private:
                    return own
                call = running.get(threading.get_ident())
                if call is not None and own[0] is (call.forward or call):
                    return own[1]
            value = vars(module).get(self.name, value)
        if value is _ABSENT:
            raise AttributeError(f"{owner.__name__!r} object has no attribute {self.name!r}")
        return value

    def __set__(self, module: Any, value: Any) -> None:
        vars(module)[self.name] = value

    def __delete__(self, module: Any) -> None:
        places = module, module._thread_workspace.own
        found = [vars(place).pop(self.name, _ABSENT) for place in places]
        if all(value is _ABSENT for value in found):
            raise AttributeError(self.name)


def expose(kind: type, name: str) -> bool:
    """Makes `name` a working attribute of the class, unless it is a property or the like."""
    found = vars(kind).get(name)
    if type(found) is WorkingAttribute:
        return True
    found = inspect.getattr_static(kind, name, _ABSENT)
    if type(found) is WorkingAttribute:
        found = found.default
    if hasattr(type(found), "__get__"):
        return False
    setattr(kind, name, WorkingAttribute(name, found))
    return True


def remembered(module: Any, name: str) -> Any:
    """What this thread's last forward call left under that name."""
    value = getattr(module._thread_workspace.own, name, None)
    if value is None:
        raise RuntimeError(NEEDS_FORWARD)
    return value


def go_back_from(memory: Memory, input: Any, remembers: bool) -> None:
    """Notes a backward call. What `remembers` one forward call cannot serve two inputs with it."""
    earlier = memory.went_back_from if remembers else None
    if type(earlier) is Stamp:
        matches = earlier.matches
        if matches is None:
            matches = may_be_same(memory._glimpsed, glimpse(input, input))
        if not matches:
            raise RuntimeError(
                "backward got another input than the last forward call, but the layer remembers "
                "only that call: call forward on this input first"
            )
    elif earlier is not None and not same_values(earlier, input):
        raise RuntimeError(
            "backward ran twice, for different inputs, but the layer remembers only its last "
            "forward call: use a layer of its own in each place, or call forward again"
        )
    memory.went_back_from = input
