"""What the public functions share: keywords that come from the options, and a base for results."""

import functools
import inspect
import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, cast, get_type_hints

from depagg.options import Option, Options, VoteOptions, options_of
from depagg.report.parts import Part, Report, as_html

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

_HELP_WIDTH = 96


def takes(
    call: Callable[Arguments, object],
) -> Callable[[Callable[..., Returned]], Callable[Arguments, Returned]]:
    """Give a function the signature of a dataclass, for `help`, editors and type checkers.

    The dataclass inherits a command's options, and adds the function's own arguments. The function
    is called with those arguments, and with the checked options as `options`.
    """
    keywords = cast(type[Any], call)
    declared = options_of(keywords)
    own_arguments = [each.name for each in fields(keywords) if each.name not in declared]

    def decorate(function: Callable[..., Returned]) -> Callable[Arguments, Returned]:
        returned = function.__annotations__["return"]
        signature = inspect.signature(call).replace(return_annotation=returned)

        @functools.wraps(function)
        def public(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
            try:
                bound = signature.bind(*args, **kwargs)
            except TypeError as error:
                raise TypeError(f"{function.__name__}() {error}") from None
            given = {name: value for name, value in bound.arguments.items() if name in declared}
            bound.apply_defaults()
            arguments = {name: bound.arguments[name] for name in own_arguments}
            return function(**arguments, options=_checked(given, keywords))

        public.__signature__ = signature  # type: ignore[attr-defined]
        public.__annotations__ = get_type_hints(keywords) | {"return": returned}
        public.__doc__ = f"{inspect.getdoc(function)}\n\n{_keywords_help(declared)}"
        return public

    return decorate


def _checked(given: Mapping[str, Any], keywords: type[Any]) -> Options | VoteOptions:
    if issubclass(keywords, VoteOptions):
        return VoteOptions.checked(given)
    return Options.checked(given, keywords)


def _keywords_help(declared: Mapping[str, Option]) -> str:
    """The options' help as a section of a docstring, with `a_keyword` in place of --a-flag."""
    lines = ["Keyword Args:"]
    for name, option in declared.items():
        text = re.sub(r"--([a-z-]+)", lambda m: f"`{m[1].replace('-', '_')}`", option.full_help)
        text = f"{name}: {text}{' One or a list.' if option.repeats else ''}"
        lines += textwrap.wrap(text, _HELP_WIDTH, initial_indent=" " * 4, subsequent_indent=" " * 8)
    return "\n".join(lines)


class Result(ABC):
    """What a public function returns: a report, its warnings, and a display in notebooks."""

    if TYPE_CHECKING:  # Each subclass has it as a field.

        @property
        def warnings(self) -> Sequence[str]: ...

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The report, as `--json` gives it."""

    @abstractmethod
    def _summary(self, report: Report) -> Iterable[Part]:
        """The tables and lines that the command shows for this report."""

    def _repr_html_(self) -> str:
        return as_html(self._summary(self.to_dict()), self.warnings)
