import io
import random
import tarfile
import zipfile

import pytest
from click.testing import CliRunner

from scripts.panels import find_panels, unpacked
from scripts.paper.unpack_archive import main

TOP = "conll2018/official-submissions"
FILES = {
    f"{TOP}/00-gold-standard/ar_padt.conllu": b"gold",
    f"{TOP}/01-blind-input/ar_padt.conllu": b"raw",
    f"{TOP}/Team-A/ar_padt.conllu": b"a",
    f"{TOP}/Team-B/ar_padt.conllu": b"b",
    f"{TOP}/Team-C/ar_padt.conllu": b"",
    f"{TOP}/Team-A/xx_nogold.conllu": b"a",
    "conll2018/README.txt": b"hello",
}


def pack(path, files):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as zipped:
            for name, content in files.items():
                zipped.writestr(name, content)
        return path
    with tarfile.open(path, "w:" + path.suffix[1:].removeprefix("tar")) as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return path


def run(archive, out):
    options = ["--archive", str(archive), "--out", str(out)]
    return CliRunner().invoke(main, options, catch_exceptions=False)


@pytest.mark.parametrize("suffix", ["tar", "tar.gz", "tar.bz2", "tar.xz", "zip"])
def test_an_archive_becomes_panels(suffix, tmp_path):
    archive = pack(tmp_path / f"runs.{suffix}", FILES)
    for _ in range(2):  # a second run replaces the files
        assert "Arabic: ar_padt" in run(archive, tmp_path / "out").output
    [panel] = find_panels(tmp_path / "out")
    assert panel.name == "conll2018/ar_padt"
    with unpacked(panel) as plain:
        contents = {path.name: path.read_bytes() for path in (plain.gold, *plain.systems)}
    assert contents == {"gold.conllu": b"gold", "Team-A.conllu": b"a", "Team-B.conllu": b"b"}
    assert not plain.gold.exists()


@pytest.mark.parametrize("suffix", ["tar", "zip"])
def test_odd_names_write_nothing_outside(suffix, tmp_path):
    names = [f"{TOP}/../ar_padt.conllu", f"{TOP}/Team-A/...conllu", f"../{TOP}/D/ar_padt.conllu"]
    names.append(f"{tmp_path}/{TOP}/E/ar_padt.conllu")
    archive = pack(tmp_path / f"runs.{suffix}", FILES | dict.fromkeys(names, b"x"))
    out = tmp_path / "deep" / "out"
    assert run(archive, out).exit_code == 0
    written = [path for path in tmp_path.rglob("*") if path.is_file() and path != archive]
    assert len(written) == 5
    assert all(path.is_relative_to(out / "conll2018" / "ar_padt") for path in written)


def test_a_link_in_the_output_folder_is_not_followed_outside(tmp_path):
    for name in ("out", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "out" / "conll2018").symlink_to(tmp_path / "elsewhere")
    assert run(pack(tmp_path / "runs.tar", FILES), tmp_path / "out").exit_code == 1
    assert not any((tmp_path / "elsewhere").iterdir())


def test_a_bad_archive_says_what_is_needed_and_leaves_nothing(tmp_path):
    long = {f"{TOP}/Team-D/ar_padt.conllu": random.Random(0).randbytes(200_000)}
    cut_short = pack(tmp_path / "cut.tar.gz", FILES | long)
    cut_short.write_bytes(cut_short.read_bytes()[:100_000])
    (tmp_path / "page.html").write_text("<html>")
    other = pack(tmp_path / "other.zip", {"a.txt": b"a"})
    for archive in ("", tmp_path / "absent.tgz", tmp_path / "page.html", other, cut_short):
        result = run(archive, tmp_path / "out")
        assert result.exit_code == 1
        assert "official-submissions/<team>/<treebank>.conllu" in result.stderr
    assert not any((tmp_path / "out").iterdir())
