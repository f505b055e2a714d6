"""What the tests of attached recordings share."""
import json
import re
import subprocess
import time
from collections import Counter

from support import RECORD, Case

# Reading the C library's debug information would take longer than most recordings.
TIMER = "--source", "timer", "--no-names"


def observations(path, kind):
    """Reads them with zstd alone, as docs/formats.md tells."""
    text = subprocess.run(["zstd", "-dcq", path], capture_output=True).stdout
    return [json.loads(line) for line in re.findall(rb'\{"kind":"%s".*(?=\n)' % kind.encode(), text)]


def wait_for(condition):
    deadline, pause = time.monotonic() + 120, 0.01
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError("it never happened")
        time.sleep(pause)
        pause = min(1.5 * pause, 0.25)


class AttachCase(Case):
    def spawn(self, *command, **options):
        process = subprocess.Popen([str(word) for word in command], cwd=self.dir, text=True,
                                   stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                   stderr=subprocess.PIPE, **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def start(self, *command, **options):
        """Returns a workload that has printed "ready"."""
        process = self.spawn(*command, **options)
        self.assertEqual(process.stdout.readline(), "ready\n")
        return process

    def attach(self, *pids, options=(), **popen_options):
        """Returns the recorder once it has attached, which is when the trace gets its name."""
        recorder = self.spawn(RECORD, *TIMER, "--pid", ",".join(map(str, pids)), *options,
                              **popen_options)
        wait_for(lambda: (self.dir / "trace.zst").exists() or recorder.poll() is not None)
        return recorder

    def finish(self, recorder):
        errors = recorder.communicate(timeout=120)[1]
        self.assertEqual(recorder.returncode, 0, errors)
        return errors

    def release(self, crowd):
        """Lets a crowd work and exit. Returns the CPU seconds of each thread, by its own clock."""
        lines = crowd.communicate("\n", timeout=120)[0].splitlines()
        return {int(tid): float(seconds) for tid, seconds in map(str.split, lines)}

    def check_once(self, measured, truth):
        """The time is there, and not twice. A busy host takes some from either clock."""
        self.assertTrue(0.6 < measured / truth < 1.6, (measured, truth))

    def seen(self, kind):
        return observations(self.dir / "trace.zst", kind)

    def sampled_seconds(self, column="tid"):
        seconds = Counter()
        for sample in self.dump("samples"):
            if sample["event"] == "task-clock":
                seconds[int(sample[column])] += int(sample["period"]) / 1e9
        return seconds
