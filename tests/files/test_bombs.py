"""Small files that unpack to gigabytes, read by a process with little memory and CPU time."""

import bz2
import gzip
import io
import json
import lzma
import subprocess
import sys
import zipfile

import pytest

from benchbook.readers.compression import zstd
from builders import log
from packing import tar_of, write, zip_of

LOG = log([100] * 20).encode()
ROW = next(line for line in LOG.splitlines(keepends=True) if line.startswith(b"["))
# The cap on CPU time is set anew for each file, and ends the process.
CAPPED = """
import json, math, resource, sys, time
from pathlib import Path
import benchbook
benchbook.open(sys.argv[1]).files()
resource.setrlimit(resource.RLIMIT_DATA, (2 * 2**30, 2 * 2**30))
reasons = {}
for folder in sys.argv[2:]:
    resource.setrlimit(resource.RLIMIT_CPU, (math.ceil(time.process_time()) + 4, -1))
    files = benchbook.open(folder).files()
    reasons[Path(folder).name] = " ".join(files[files.status == "failed"].reason)
    assert list(files[files.status == "read"].path) == ["t4.log"]
print(json.dumps(reasons))
"""


def bombs():
    """Streams may follow each other, so 4 GiB are one packed piece, a thousand times."""
    rows = ROW * (2**22 // len(ROW))
    packers = {"gz": gzip, "bz2": bz2, "xz": lzma, "zst": zstd}
    pieces = {name: packer.compress(rows[: 2**20]) * 4 for name, packer in packers.items()}
    made = {name: packers[name].compress(LOG) + piece * 1000 for name, piece in pieces.items()}
    made["gz"] = gzip.compress(made["gz"], 1)
    made["one line"] = gzip.compress(gzip.compress(LOG) + gzip.compress(b"x" * 2**22) * 1000, 1)
    made["in a tar"] = gzip.compress(tar_of({"t8.log.xz": made["xz"]}))
    members = io.BytesIO()
    with zipfile.ZipFile(members, "w") as archive:
        for number in range(1000):
            archive.writestr(f"t{number}.log", gzip.compress(LOG) + pieces["gz"])
    made["many members"] = gzip.compress(members.getvalue(), 1)
    made["in a zip"] = zip_of({"t8.log": made["bz2"]})
    return made


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are those of Linux")
def test_a_bomb_is_refused_within_five_seconds_and_the_rest_is_read(tmp_path):
    plain = write(tmp_path / "plain", {"t4.log": LOG})
    folders = [
        write(tmp_path / name, {"t4.log": LOG, "t8.log": bomb}) for name, bomb in bombs().items()
    ]
    reasons = json.loads(subprocess.check_output([sys.executable, "-c", CAPPED, plain, *folders]))
    assert len(reasons) == 8
    assert [name for name, reason in reasons.items() if "times its size" not in reason] == []
