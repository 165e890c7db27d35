"""The wheel, installed where the checkout cannot be imported, does the main job."""

import json
import os
import subprocess
import sys
import sysconfig
import venv
import zipfile
from importlib.util import find_spec
from pathlib import Path

import pytest

import depagg
from tests.cli.processes import PATIENCE
from tests.support import GOLD, REPOSITORY, SYSTEMS


def call(*command):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, capture_output=True, env=env, timeout=PATIENCE)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


@pytest.mark.slow
def test_an_installed_wheel_merges_checks_and_writes_the_page(folder):
    pip = sys.executable, "-m", "pip", "--disable-pip-version-check"
    offline = ["--no-build-isolation"] if find_spec("hatchling") else []
    call(*pip, "wheel", "--no-deps", *offline, REPOSITORY)
    (wheel,) = folder.glob("depagg-*.whl")
    data = {"py.typed", "learning/builtin.safetensors", "merging/joining.json"}
    assert {f"depagg/{name}" for name in data} <= set(zipfile.ZipFile(wheel).namelist())

    venv.create("env", symlinks=True)
    python = folder / "env" / "bin" / "python"
    call(*pip, "--python", python, "install", "--no-deps", "--no-index", "--no-compile", wheel)
    # The dependencies are borrowed. A path added so brings no editable install along.
    (packages,) = folder.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert call(python, "-c", "import depagg; print(depagg.__file__)").startswith(str(packages))

    merged, command = depagg.merge(SYSTEMS, html="page.html").text, python.with_name("depagg")
    expected = Path("page.html").rename("expected.html").read_bytes()
    assert call(command, "merge", *SYSTEMS, "--html", "page.html") == merged
    assert Path("page.html").read_bytes() == expected
    assert call(python, "-m", "depagg", "merge", *SYSTEMS) == merged
    assert (
        len(
            json.loads(call(command, "check", GOLD, *SYSTEMS, "--top", "3", "--json", "-"))[
                "suspects"
            ]
        )
        == 3
    )
