import hashlib
import os

import pytest
from xopen import xopen

from depagg.conll.outputs import writing


@pytest.mark.parametrize("suffix", ["", ".gz", ".bz2", ".xz", ".zst"])
def test_a_restarted_output_is_the_one_that_was_never_restarted(tmp_path, suffix):
    paths = tmp_path / f"restarted{suffix}", tmp_path / f"plain{suffix}"
    with writing() as open_output:
        restarted, plain = map(open_output, paths)
        restarted.write(bytes(range(256)) * 1000)
        restarted.restart()
        restarted.write(b"kept")
        plain.write(b"kept")
    assert paths[0].read_bytes() == paths[1].read_bytes()
    assert restarted.checksum == hashlib.sha256(paths[0].read_bytes()).hexdigest()
    with xopen(paths[0], "rb", threads=0) as file:
        assert file.read() == b"kept"


def test_only_a_file_of_our_own_can_restart(tmp_path):
    with open(tmp_path / "open", "wb") as file, writing() as open_output:
        outputs = [open_output(target) for target in (tmp_path / "new", os.devnull, file)]
        assert [output.can_restart for output in outputs] == [True, False, False]
