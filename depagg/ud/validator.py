"""Run UD's own validator. It is under the GPL, so it is a separate program and never imported."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from depagg.errors import DepaggError

_INCIDENT = re.compile(r"\[(?:File (\S+) )?Line (\d+) Sent .*?\]: \[L\d (\w+) ([\w-]+)\] (.*)")
# The lists that each language registers: the test that fails without one, and how the validator
# says that the list is empty.
_LISTS = {
    "feature-unknown": ("features", "No feature-value pairs"),
    "unknown-deprel": ("relations", "No dependency relation types"),
    "unknown-edeprel": ("enhanced relations", "No enhanced dependency relation types"),
    "aux-lemma": ("auxiliaries", "No auxiliaries"),
    "cop-lemma": ("copulas", "No copulas"),
    "invalid-word-with-space": ("words with spaces", "No tokens with spaces"),
}


class Incident(NamedTuple):
    file: str
    line: int
    rule: str
    message: str
    is_warning: bool
    missing_list: str | None  # the list that the language has yet to register, if that is the cause


def is_installed() -> bool:
    return find_spec("udtools") is not None


def validate(files: Mapping[str, bytes], language: str) -> list[Incident]:
    """Return all that the validator says of these texts at every level. The keys name them."""
    command = [sys.executable, "-m", "udtools.cli", "--max-err", "0", "--lang", language, *files]
    with tempfile.TemporaryDirectory(prefix="depagg-") as folder:
        for name, text in files.items():
            Path(folder, name).write_bytes(text)
        environment = os.environ | {"PYTHONIOENCODING": "utf-8"}
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
    said = (done.stdout + done.stderr).decode(errors="replace").strip()
    lines = [line.rstrip("\r") for line in said.split("\n")]
    missing = {
        rule: name
        for rule, (name, opening) in _LISTS.items()
        if any(x.startswith(opening) and x.endswith(f"[{language}].") for x in lines)
    }
    incidents = []
    for found in filter(None, map(_INCIDENT.fullmatch, lines)):
        file, line, kind, rule, message = found.groups()
        place = file or next(iter(files)), int(line)
        incidents.append(Incident(*place, rule, message, kind == "WARNING", missing.get(rule)))
    n_errors = sum(not incident.is_warning for incident in incidents)
    if lines[-1] != (f"*** FAILED *** with {n_errors} errors" if n_errors else "*** PASSED ***"):
        hint = "Install the `validator` extra again, or uninstall udtools to release without it."
        raise DepaggError(f"UD's validator did not run as expected, and said: {lines[-1]}", hint)
    return incidents
