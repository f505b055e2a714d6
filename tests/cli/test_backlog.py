"""The recorder when samples come faster than its output takes them."""
import fcntl
import json
import os
import re
import subprocess
import sys

from support import BUILD, RECORD, Case, main

FREQUENCY = 10000

# It maps a file only when the output has long been blocked.
WORKLOAD = """
import mmap, time
for _ in range(70):
    end = time.process_time() + 0.005
    while time.process_time() < end:
        sum(range(10000))
    time.sleep(0.045)
with open("late", "rb") as file:
    late = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
print("done", flush=True)
"""


def number(pattern, text):
    return int(re.search(pattern, text)[1].replace(",", ""))


class Backlog(Case):
    def test_a_blocked_output_costs_counted_samples_and_nothing_else(self):
        (self.dir / "late").write_bytes(bytes(4096))
        os.mkfifo(self.dir / "pipe")
        with open(os.open(self.dir / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 8192)
            os.set_blocking(pipe.fileno(), True)
            command = [RECORD, "-o", "pipe", "--backlog", "64K", "--source", "timer", "--frequency",
                       str(FREQUENCY), "--no-names", "--", sys.executable, "-c", WORKLOAD]
            recorder = subprocess.Popen(command, cwd=self.dir, stdout=subprocess.PIPE,
                                        stderr=subprocess.PIPE, text=True)
            self.addCleanup(recorder.kill)
            self.assertEqual(recorder.stdout.readline(), "done\n")
            self.assertIsNone(recorder.poll())
            (self.dir / "trace.zst").write_bytes(pipe.read())
        errors = recorder.communicate()[1]
        self.assertEqual(recorder.returncode, 0, errors)

        report = self.analyze()
        trace = report["trace"]
        self.assertFalse(trace["truncated"])
        self.assertGreater(number(r"writing fell behind, and ([\d,]+) samples", errors), 0)
        self.assertEqual(trace["lost"], number(r"([\d,]+) lost, ", errors))
        self.assertEqual(trace["samples"], number(r"([\d,]+) timer samples", errors))
        self.assertTrue(any("samples were lost" in warning for warning in report["warnings"]))
        self.assertIn(str(self.dir.resolve() / "late"),
                      [row["name"] for row in self.dump("mappings")])

    def test_every_sample_in_a_ring_is_written_or_counted(self):
        count = 100000
        for nodes in (1, 2):
            fed = json.loads(self.call(BUILD / "tools/feed_rings", "trace.zst", count, 0, nodes,
                                       16).stdout)
            trace = self.analyze("--policy", "first-touch")["trace"]
            self.assertEqual((trace["samples"], trace["lost"]), (count, 0))
            self.assertEqual(fed["samples"], count)


if __name__ == "__main__":
    main()
