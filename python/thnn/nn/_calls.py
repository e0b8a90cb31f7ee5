"""The outermost calls of a network: which may overlap, and which forward a backward follows."""

from __future__ import annotations

import contextlib
import os
import threading
import traceback
from collections.abc import Iterator
from threading import get_ident
from typing import Any, ClassVar, NamedTuple

from thnn.nn._arrays import Value, same_values
from thnn.nn._memory import Memory, Stamp, Workspace, running
from thnn.nn._structure import Structure, structure_of

_call_ended = threading.Condition()


def _forget_other_threads() -> None:
    global _call_ended
    _call_ended = threading.Condition()
    running.clear()


os.register_at_fork(after_in_child=_forget_other_threads)


class Trail(NamedTuple):
    """One thread's memories of a root, and then of each module in its structure."""

    thread: threading.Thread
    structure: Structure
    memories: list[Memory]


class Turn(NamedTuple):
    """A run of forward calls by one thread. Each is a new object."""

    thread: int


class Call:
    """A call of a root. A forward call lives on after its end, for its backward call to find.

    Its caller runs one of the `begin` methods in a `try`, and `end` in the `finally`. A call
    inside another of the same thread is part of that one, and does nothing of its own.
    """

    turn: ClassVar[Turn] = Turn(0)  # the present one

    root: Any = None  # while it runs, and only if it is outermost
    writes = False  # gradients or parameters
    is_alone = False  # it replaces tensors or buffers, which no other call may be using
    # Of a backward call: the forward that it follows, and the thread whose memories it borrowed.
    forward: Call | None = None
    lender: int | None = None
    set_aside: list[tuple[Workspace, Memory]] | None = None
    # Of a forward call.
    given: Any = None
    output: Any = None
    had_backward = False
    stamp: Stamp | None = None

    def begin(self, root: Any, writes: bool = False) -> Structure:
        self.structure = structure_of(root)
        self.thread = thread = get_ident()
        if thread not in running:
            self.root, self.writes = root, writes
            running[thread] = self
            if len(running) > 1:
                self._give_way()
        return self.structure

    def end(self) -> None:
        if self.root is None:
            return
        if self.forward is not None and self.forward.stamp is not None:
            self.forward.stamp.matches = None
        if self.set_aside:
            for workspace, memory in self.set_aside:
                workspace.own = memory
        self.root = None
        running.pop(self.thread, None)
        if running and self.writes:
            with _call_ended:
                _call_ended.notify_all()

    def _modules(self) -> list[Any]:
        root = self.root
        return [] if root is None else [root, *self.structure.modules]

    def _gradients(self) -> set[int]:
        return {id(getattr(part, name)) for part in self._modules() for _, name in part.trained}

    def _give_way(self) -> None:
        """Settles with older calls alone, so that one of two goes on, and no wait is mutual."""
        in_training = {id(part) for part in self._modules() if getattr(part, "is_training", False)}
        gradients = self._gradients() if self.writes else set()
        for other in running.copy().values():
            if other is self:
                return
            if (self.is_alone or other.is_alone) and self._overlaps(other):
                if self.is_alone:
                    raise RuntimeError(
                        "another thread is in a call of this network, so it cannot be converted, "
                        "loaded, reset or cleared: wait for that call, or change a copy"
                    )
                other._wait()
                self.structure = structure_of(self.root)
            if other.root is not None and not in_training.isdisjoint(other.structure.identities):
                raise RuntimeError(
                    "another thread is in a call of this network, which is in training mode: call "
                    "evaluate() to serve several threads, or give each a copy to train"
                )
            if other.writes and (other.lender == self.thread or gradients & other._gradients()):
                other._wait()

    def _overlaps(self, other: Call) -> bool:
        is_apart = self.structure.identities.isdisjoint(other.structure.identities)
        return other.root is not None and not is_apart

    def _wait(self) -> None:
        with _call_ended:
            while self.root is not None:
                _call_ended.wait()

    def begin_forward(self, root: Any) -> Structure:
        structure = self.begin(root)
        root._thread_workspace.own.last_forward = None
        return structure

    def record(self, given: Any, output: Any, input: Value = None) -> None:
        """Makes this the forward call that a backward call may follow.

        With `input`, the tensors made of `given`, `check_input` can compare the two calls.
        """
        if self.root is None:
            return
        workspace = self.root._thread_workspace
        trail = workspace.trail
        if trail is None or trail.structure is not self.structure:
            memories = [module._thread_workspace.own for module in self._modules()]
            trail = workspace.trail = Trail(threading.current_thread(), self.structure, memories)
        self.given, self.output = given, output
        if input is not None:
            self.stamp = stamp = Stamp(given, input, thorough=self.root.is_training)
            for memory in trail.memories:
                if memory.went_back_from is None:
                    memory.went_back_from = stamp
        trail.memories[0].last_forward = self
        workspace.shared.latest = self, trail
        turn = Call.turn
        if turn.thread != self.thread:
            turn = Call.turn = Turn(self.thread)
        if workspace.shared.turn is not turn:
            for module in self._modules():
                module._thread_workspace.shared.turn = turn

    def check_input(self, given: Any, input: Value) -> None:
        """If the forward call got another, the modules that remember it will refuse."""
        forward = self.forward
        if forward is not None and forward.stamp is not None:
            forward.stamp.matches = forward.given is given or forward.stamp.fits(given, input)

    def begin_backward(self, root: Any, given: Any) -> Structure:
        """Also puts in place the memories of the forward call that got `given`."""
        structure = self.begin(root, True)
        if self.root is not None:
            workspace = root._thread_workspace
            memory, latest = workspace.own, workspace.shared.latest
            if workspace.shared.turn is not Call.turn or Call.turn.thread != self.thread:
                self._forget_outdated(memory.last_forward, given)
            forward = memory.last_forward
            if latest is not None and latest[1].memories[0] is not memory:
                forward = self._choose(forward, given, *latest)
            if forward is not None:
                self.forward, forward.had_backward = forward, True
        return structure

    def _forget_outdated(self, own: Call | None, given: Any) -> None:
        """Modules that have since run in another thread must say that they need a forward call."""
        workspaces = [module._thread_workspace for module in self._modules()]
        outdated = [w for w in workspaces if w.shared.turn and w.shared.turn.thread != self.thread]
        if outdated and not (own and same_values(own.given, given)):
            workspaces[0].own.last_forward = None
            for workspace in outdated:
                vars(workspace.own).clear()

    def _choose(self, own: Call | None, given: Any, theirs: Call, trail: Trail) -> Call | None:
        """Between this thread's last forward call, and a later one of another thread."""
        if own is not None and theirs.had_backward:
            return own
        is_alive = trail.thread.is_alive()
        self.lender = theirs.thread  # whose next call now waits for this one
        is_busy = any(
            (other.lender == self.lender or (is_alive and other.thread == self.lender))
            and not self.structure.identities.isdisjoint(other.structure.identities)
            for other in running.copy().values()
            if other is not self
        )
        if (
            is_busy
            or trail.memories[0].last_forward is not theirs
            or not same_values(theirs.given, given)
            or (own is not None and same_values(own.output, theirs.output))
        ):
            self.lender = None
            return own
        if own is not None and not own.had_backward and is_alive:
            raise RuntimeError(
                "this thread and another have both called forward on this input, with different "
                "results, so backward cannot tell which to follow: give each a copy of the network"
            )
        workspaces = [module._thread_workspace for module in (self.root, *trail.structure.modules)]
        workspaces[0].own.last_forward = None  # a second backward call follows theirs too
        self.set_aside = [(workspace, workspace.own) for workspace in workspaces]
        for workspace, memory in zip(workspaces, trail.memories, strict=True):
            workspace.own = memory
        return theirs


@contextlib.contextmanager
def alone(root: Any) -> Iterator[None]:
    """Refuses while another thread is in a call of the network, and holds up those that come."""
    call = Call()
    call.is_alone = True
    try:
        call.begin(root, True)
        yield
    finally:
        call.end()


def name_layer(error: Exception, root: Any) -> None:
    """Puts the layer that raised at the start of the message."""
    structure = root._thread_workspace.shared.structure
    paths = {id(module): path for path, module in structure.named} if structure else {}
    frames = traceback.walk_tb(error.__traceback__)
    owners = [frame.f_locals.get("self") for frame, _ in frames]
    culprit = next((owner for owner in reversed(owners) if id(owner) in paths), root)
    label = repr(culprit).partition("(\n")[0] if structure else type(root).__name__
    label = label if culprit is root else f"layer {paths[id(culprit)]}, {label}"
    if error.args == (str(error),):
        error.args = (f"{label}: {error}",)
    else:
        error.add_note(f"in {label}")
