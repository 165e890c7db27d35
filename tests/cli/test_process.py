"""What only a real process meets: pipes, terminals, signals and a full disk."""

import os
import pty
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.cli.processes import DEPAGG, PATIENCE, environment, shell, started, wait_until
from tests.support import run

pytestmark = [pytest.mark.usefixtures("example"), pytest.mark.slow]
FILES = ["a.conllu", "b.conllu", "c.conllu"]
MERGE = f"depagg merge {' '.join(FILES)}"
EVAL = "depagg eval --gold gold.conllu a.conllu"


def on_a_terminal(command, **variables):
    """All that a terminal of 80 columns is sent."""
    ours, theirs = pty.openpty()
    env = environment(**{"TERM": "xterm", "COLUMNS": "80", "NO_COLOR": ""} | variables)
    shown = b""
    with started(command, stdout=theirs, stderr=theirs, env=env), suppress(OSError):
        os.close(theirs)
        while data := os.read(ours, 4096):
            shown += data
    os.close(ours)
    return shown.decode()


def test_help_imports_no_numpy():
    imports = shell("depagg --help && depagg merge --help", PYTHONPROFILEIMPORTTIME="1").stderr
    assert "click" in imports
    assert "numpy" not in imports


def test_shell_completion_offers_an_options_choices():
    words = {"COMP_WORDS": "depagg merge --method ex", "COMP_CWORD": "3"}
    offered = shell("depagg", _DEPAGG_COMPLETE="bash_complete", **words).stdout
    assert offered == "plain,exchangeable\n"


def test_pipes_and_process_substitution_give_the_same_bytes_as_files():
    result = shell(
        "cat a.conllu | depagg merge - <(gzip -c b.conllu) <(cat c.conllu) "
        "--gold <(cat gold.conllu) -o >(cat)"
    )
    assert (result.returncode, result.stdout) == (0, run("merge", *FILES).stdout)
    assert re.search(r"^- +89\.66 ", result.stderr, re.MULTILINE)


def test_a_named_descriptor_is_appended_to_not_replaced():
    shell(f"echo earlier > log; {MERGE} -o /dev/stdout >> log")
    assert Path("log").read_text() == "earlier\n" + run("merge", *FILES).stdout


@pytest.mark.parametrize("script", [f"{MERGE} >> a.conllu", f"{MERGE} - -o d.conllu < d.conllu"])
def test_a_redirection_cannot_make_an_input_the_output(script):
    assert "this output is also an input" in shell(script).stderr


@pytest.mark.parametrize("command", [MERGE, EVAL])
def test_a_closed_pipe_ends_quietly(command):
    reader, writer = os.pipe()
    os.close(reader)
    with started([*DEPAGG, *command.split()[1:]], stdout=writer, stderr=subprocess.PIPE) as process:
        os.close(writer)
        assert process.communicate(timeout=PATIENCE)[1] == b""
        assert process.returncode == 141


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (f"{MERGE} > /dev/full", "standard output: cannot write it: No space left"),
        (f"{EVAL} > /dev/full", "No space left"),
        ("depagg --help > /dev/full", "No space left"),
        (f"{MERGE} -o out --html /dev/full", "/dev/full: cannot write it: No space left"),
        (f"{MERGE} -o out --json /dev/full", "/dev/full: cannot write it: No space left"),
        (f"ulimit -f 8; {MERGE} -o out", "out: cannot write it: File too large"),
        (f"ulimit -f 8; PYTHONUNBUFFERED=1 {MERGE} > short", "standard output: cannot write"),
        (f"ulimit -f 8; {MERGE} <(cat d.conllu 2>&-) -o out", "Set TMPDIR"),
        (f"{MERGE} >&-", "standard output: cannot write"),
        (f"{MERGE} - -o out <&-", "-: the file is empty"),
    ],
)
@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")
def test_a_full_disk_or_a_closed_stream_is_an_error_that_spares_the_output(script, message):
    Path("out").write_text("earlier")
    result = shell(script, PYTHONDONTWRITEBYTECODE="1")
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 2)
    assert message in result.stderr
    assert Path("out").read_text() == "earlier"
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_quietly_and_leaves_the_output_whole(ending):
    Path("out").write_text("earlier")
    os.mkfifo("slow")
    with started(
        [*DEPAGG, "merge", *FILES, "slow", "-o", "out"],
        stderr=subprocess.PIPE,
        # The tests may themselves run in the background or under nohup.
        preexec_fn=lambda: signal.signal(ending, signal.SIG_DFL),
    ) as process:
        with open("slow", "wb"):  # This returns once the command is reading.
            wait_until(lambda: list(Path().glob(".out*")))
            process.send_signal(ending)
        assert process.communicate(timeout=PATIENCE)[1] == b""
    assert process.returncode == 128 + ending
    assert Path("out").read_text() == "earlier"
    assert not list(Path().glob(".*"))


def test_a_name_that_the_locale_cannot_show_is_spelled_out():
    result = shell(f"cp a.conllu 語.conllu; {EVAL} 語.conllu", PYTHONIOENCODING="ascii")
    assert "\\u8a9e.conllu" in result.stdout


def test_a_terminal_gets_styles_unless_no_color_is_set_and_never_a_folded_number():
    command = [*DEPAGG, *EVAL.split()[1:], "b.conllu", "e.conllu"]
    styled, plain = on_a_terminal(command), on_a_terminal(command, NO_COLOR="1")
    assert "\x1b[1m" in styled
    assert "\x1b" not in plain
    numbers = re.compile(r"\d+\.\d+")
    piped = run(*command[len(DEPAGG) :]).stdout
    assert sorted(numbers.findall(plain)) == sorted(numbers.findall(piped))
    assert max(map(len, plain.splitlines())) <= 80


def test_eval_fits_100_columns_of_any_terminal_and_a_pipe_gets_one_row_for_each_file():
    Path("a.conllu").rename(long_name := "a-parser-with-a-very-long-name-" * 3 + ".conllu")
    arguments = ["eval", "--gold", "gold.conllu", long_name, "b.conllu", "e.conllu", "--confusions"]
    shown = on_a_terminal([*DEPAGG, *arguments], COLUMNS="250", NO_COLOR="1")
    assert max(map(len, shown.splitlines())) <= 100
    header = run(*arguments).stdout.splitlines()[0].split()
    assert {"LAS", "Lemmas", "Words", "p"} <= set(header) <= set(shown.split())


def test_long_paths_are_shortened_to_one_line_each_and_a_split_table_names_both_of_a_pair():
    Path(folder := "the-parses-of-the-second-experiment").mkdir()
    names = [f"{tool}-english-ewt-ud-2.15-large-default.conllu" for tool in ("stanza", "udpipe")]
    paths = [str(Path(x).rename(f"{folder}/{name}")) for x, name in zip(FILES, names, strict=False)]
    shown = on_a_terminal([*DEPAGG, "rank", *paths, "--agreement"], NO_COLOR="1", COLUMNS="70")
    pair = re.compile(r"^stanza-\S+…\S+\.conllu +udpipe-\S+\.conllu +\d", re.MULTILINE)
    assert len(pair.findall(shown)) == shown.count("\nfirst ") == 2


def test_a_suspect_and_its_suggestion_stay_in_one_table():
    shown = on_a_terminal([*DEPAGG, "check", "gold.conllu", *FILES, "--top", "5"], NO_COLOR="1")
    assert re.search(r"^sentence .* treebank +suggestion +votes", shown, re.MULTILINE)


def test_long_work_draws_a_bar_on_a_terminal_only_and_not_when_quiet():
    # Bars wait a second before they appear, and a new terminal has no size to draw in.
    Path("eager.py").write_text(
        "import tqdm, depagg.cli\n"
        "bar = tqdm.tqdm\n"
        "tqdm.tqdm = lambda **given: bar(**given | dict(delay=0, ncols=80, nrows=24))\n"
        "depagg.cli.main()\n"
    )
    command = [sys.executable, "eager.py", "merge", *FILES, "-o", "out"]
    assert "merging" in on_a_terminal(command)
    assert on_a_terminal([*command, "--quiet"]) == ""
    assert "merging" not in shell(" ".join(command)).stderr
