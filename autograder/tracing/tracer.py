"""Runs an exercise on one case and takes its trace. Python's trace hook sees its calls, and torch's its tensors."""

import contextlib
import dataclasses
import inspect
import re
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import Any

import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from autograder.probes import Function
from autograder.tracing.flow import MAX_MOVES, Flow, tensors_in
from autograder.tracing.traces import Call, Trace
from autograder.tracing.weights import Weights
from infrastructure import distributions, exercises

IN_PLACE = re.compile(r".*[^_]_|__(set|setitem|iadd|isub|imul)__")  # Of an operation's name.
# The modules whose methods count as torch's. A trace must not depend on which `Categorical` a file imports.
TORCHS_OWN = ("torch", distributions.__name__)
untraced = torch._C.DisableTorchFunction

Hook = Callable[[FrameType, str, Any], Any]


class Enough(BaseException):
    """Ends a case once all that is wanted of it has been traced."""


class Tracer(TorchFunctionMode):
    """Stands in for an exercise in its probe. `is_brief` stops at the first call's end, and splits no gradient."""

    def __init__(self, function: Function, *, is_brief: bool = False) -> None:
        super().__init__()
        self.function, self.is_brief = function, is_brief
        self._own_codes = set(_codes_in(inspect.unwrap(function).__code__))
        self.begin_case()

    def begin_case(self) -> None:
        self.trace = Trace()
        self._flow = Flow(self.trace)
        self._names: dict[int | CodeType, str] = {}  # By an object's id, or by a function's code.
        self._settings: dict[str, float] = {}
        self._is_inside_call = self._is_stepping = self._may_have_moved = False

    def run(self, *args: Any, **kwargs: Any) -> Any:
        if not self.trace.updates:
            self._meet(inspect.signature(self.function).bind(*args, **kwargs).arguments)
        self.trace.updates += 1
        self._weights.begin_update()
        with self, _hooked(self._on_call):
            result = self.function(*args, **kwargs)
        self._weights.notice_changes()
        if not self._is_update:
            self.trace.returned = [self._flow.index_of(tensor) for _, tensor in tensors_in(result, "")]
        if self.is_brief or not self._is_update or len(self.trace.moves) > MAX_MOVES * self.trace.updates:
            raise Enough
        return result

    def _meet(self, arguments: dict[str, Any]) -> None:
        """Learn the names by which the exercise reaches its inputs, networks, functions and settings."""
        owners = {name: given for name, given in arguments.items() if isinstance(given, nn.Module)}
        self._weights = Weights(self._flow, owners, splits=not self.is_brief)
        self._is_update = False
        for name, given in arguments.items():
            for path, tensor in tensors_in(given, name):
                self._flow.add_input(tensor, path)
            parts = dict(vars(given)) if hasattr(given, "__dict__") else {}
            if isinstance(given, nn.Module):
                parts |= dict(given.named_modules())
            self._is_update |= any(isinstance(part, torch.optim.Optimizer) for part in parts.values())
            for path, part in {"": given, **parts}.items():
                if not path.startswith("_"):
                    self._meet_part(f"{name}.{path}".rstrip("."), part)

    def _meet_part(self, path: str, part: Any) -> None:
        if inspect.isfunction(part):
            self._names[part.__code__] = path
        elif isinstance(part, float):
            self._settings[path] = part
        elif path == "self.config" and dataclasses.is_dataclass(part):
            plain = {name: own for name, own in vars(part).items() if isinstance(own, int | float)}
            self._settings |= {f"config.{name}": own for name, own in plain.items()}
        elif hasattr(part, "__dict__") and not isinstance(part, torch.Tensor | torch.optim.Optimizer):
            self._names.setdefault(id(part), path)

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, operation = kwargs or {}, getattr(func, "__name__", "")
        if self._is_stepping:
            return func(*args, **kwargs)
        with _hooked(None):
            if operation == "backward" and isinstance(args[0], torch.Tensor):
                return self._weights.backward(args[0], lambda: func(*args, **kwargs))
            result = func(*args, **kwargs)
            self._may_have_moved |= IN_PLACE.fullmatch(operation) is not None
            if self._flow.is_on:
                self._flow.note(operation, args, kwargs, result, is_hidden=self._is_inside_call)
        return result

    def _on_call(self, frame: FrameType, event: str, _: Any) -> Hook | None:
        code = frame.f_code
        if code.co_filename == __file__ or code.co_name[0] == "_":
            return None
        caller = frame.f_back
        is_exercise = caller is not None and _is_dispatch(caller)
        if caller and is_exercise and caller.f_locals["exercise_id"] not in self.trace.exercises:
            self.trace.exercises.append(caller.f_locals["exercise_id"])
        owner = frame.f_locals.get("self") if code.co_name == "step" else None
        if isinstance(owner, torch.optim.Optimizer) and not self._is_stepping:
            return self._follow_step(frame, owner)
        if self._is_inside_call or self._is_stepping:
            return None
        mentioned = [path for path in self._settings if path.rpartition(".")[2] in code.co_names]
        if code in self._own_codes or frame.f_globals.get("__name__", "").startswith("hw"):
            self.trace.settings |= {path: self._settings[path] for path in mentioned}
        if code in self._own_codes:
            return self._on_own_line
        name = self._name_of(frame, is_exercise=is_exercise)
        return self._follow_call(frame, Call(name, is_exercise=is_exercise)) if name else None

    def _name_of(self, frame: FrameType, *, is_exercise: bool) -> str:
        """What the student would call this function. It is empty for a helper, which is followed inside."""
        code = frame.f_code
        if code in self._names or code.co_flags & inspect.CO_GENERATOR:
            return self._names.get(code, "")
        owner = self._names.get(id(frame.f_locals.get("self")), "") if code.co_argcount else ""
        if owner and code.co_name == "forward":
            return owner
        is_a_parts_own = owner != "self" and not frame.f_globals["__name__"].startswith(TORCHS_OWN)
        if owner and (is_exercise or is_a_parts_own):
            return f"{owner}.{code.co_name}"
        return code.co_name if is_exercise else ""

    def _on_own_line(self, frame: FrameType, event: str, _: Any) -> Hook:
        with untraced():
            if self._may_have_moved:
                self._weights.notice_changes()
            if self._flow.is_on:
                self._flow.name(frame.f_locals)
        self._may_have_moved = False
        caller = frame.f_back
        is_back = event == "return" and caller is not None and caller.f_code in self._own_codes
        self._flow.line = caller.f_lineno if is_back and caller else frame.f_lineno
        return self._on_own_line

    def _follow_step(self, frame: FrameType, optimizer: torch.optim.Optimizer) -> Hook:
        with untraced():
            begun = self._weights.before_step(optimizer)
        self._is_stepping = True

        def end(_: Any) -> None:
            self._is_stepping = False
            self._weights.after_step(begun)

        return _at_return(frame, end)

    def _follow_call(self, frame: FrameType, call: Call) -> Hook | None:
        if not self._flow.is_on:
            return None
        call.line = self._flow.line
        with untraced():
            for name, given in frame.f_locals.items():
                if name in frame.f_code.co_freevars or name == "self":
                    continue
                call.arguments |= {path: self._flow.index_of(own) for path, own in tensors_in(given, name)}
                call.settings |= {name: given} if isinstance(given, int | float) else {}
        self._is_inside_call = True

        def end(result: Any) -> None:
            self._is_inside_call = False
            if isinstance(result, torch.distributions.Distribution):
                result = vars(result)
            call.results = [self._flow.index_of(own, call.name) for _, own in tensors_in(result, "")]
            self.trace.calls.append(call)

        return _at_return(frame, end)


def _is_dispatch(frame: FrameType) -> bool:
    """Whether this is where `@exercise` passes a call on to its function."""
    return frame.f_globals is vars(exercises) and frame.f_code.co_name == "dispatch"


def _at_return(frame: FrameType, end: Callable[[Any], None]) -> Hook:
    def hook(_: FrameType, event: str, result: Any) -> Hook:
        if event == "return":
            with untraced():
                end(result)
        return hook

    frame.f_trace_lines = False
    return hook


@contextlib.contextmanager
def _hooked(hook: Hook | None) -> Iterator[None]:
    before = sys.gettrace()
    sys.settrace(hook)
    try:
        yield
    finally:
        sys.settrace(before)


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    """A function's code, and that of the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes_in(constant)
