"""What the guest tests share: many shell scripts in one boot, and the files that each leaves."""
import io
import json
import shlex
import subprocess
import tarfile
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

RUN = Path(__file__).resolve().parent / "run"

# Python starts slowly under emulation, so only the shell runs there.
DRIVER = """
for job in *; do
    (cd "$job" && timeout "$1" sh ./script >stdout 2>stderr; echo $? >status)
done
tar -c -- *
"""


def shell(*words: object) -> str:
    return shlex.join(str(word) for word in words)


@dataclass
class Job:
    """A script for sh, run as root in a folder of its own that holds `files` (name: text)."""

    script: str
    files: dict[str, str] = field(default_factory=dict)


@dataclass
class Result:
    """`files` is the job's folder afterwards (name: bytes)."""

    files: dict[str, bytes]

    def text(self, name: str) -> str:
        return self.files[name].decode()

    def json(self, name: str) -> Any:
        return json.loads(self.files[name])

    @property
    def status(self) -> int:
        return int(self.text("status"))

    @property
    def stdout(self) -> str:
        return self.text("stdout")

    @property
    def stderr(self) -> str:
        return self.text("stderr")


def boot(jobs: dict[Any, Job], *options: str, job_seconds: int = 120) -> dict[Any, Result]:
    """Runs the jobs (name: Job) in order, in a guest with these options of tests/guest/run.

    Returns a Result for each name.
    """
    folders = {f"{number:03}": name for number, name in enumerate(jobs)}
    # The guest can write to /tmp, wherever TMPDIR points.
    with tempfile.TemporaryDirectory(prefix="pact-test-", dir="/tmp") as root:
        Path(root).chmod(0o755)
        for folder, name in folders.items():
            Path(root, folder).mkdir()
            for file, text in {**jobs[name].files, "script": jobs[name].script}.items():
                Path(root, folder, file).write_text(text)
        command = [RUN, *options, "--", "sh", "-c", DRIVER, "driver", str(job_seconds)]
        done = subprocess.run(command, cwd=root, capture_output=True)
    if done.returncode:
        raise RuntimeError(f"the guest failed with {done.returncode}: {done.stderr.decode()}")
    results = {name: Result({}) for name in jobs}
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            folder, _, file = member.name.partition("/")
            results[folders[folder]].files[file] = archive.extractfile(member).read()
    return results
