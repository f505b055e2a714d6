"""pact-record as a launcher, and the trace that it leaves however it ends."""
import os
import random
import re
import resource
import signal
import subprocess
import unittest
from pathlib import Path

from attaching import wait_for
from support import ANALYZE, RECORD, WORKLOADS, Case, main

BUSY = WORKLOADS / "hotcold", 16
NOBODY = 65534


class Launching(Case):
    def test_status_stdin_and_stdout_pass_through(self):
        done = self.call(RECORD, "--", "sh", "-c", "tr a-z A-Z; exit 42", input="abc", status=42)
        self.assertEqual(done.stdout, "ABC")
        self.call(RECORD, "--", "sh", "-c", "kill -USR1 $$", status=128 + signal.SIGUSR1)

    def test_the_workload_inherits_nothing_of_the_recorders(self):
        show = "sh", "-c", "ls /proc/self/fd; ulimit -n; grep -E '^(Sig[BI]|Cpus)' /proc/self/status"
        self.assertEqual(self.record(*show, options=["--cpu", min(os.sched_getaffinity(0))]).stdout,
                         self.call(*show).stdout)

    def test_cpu_pins_the_recorder(self):
        cpu = max(os.sched_getaffinity(0))
        done = self.record("sh", "-c", "grep Cpus_allowed_list /proc/$PPID/status",
                           options=["--cpu", cpu])
        self.assertEqual(done.stdout.split()[1], str(cpu))

    def test_a_command_that_cannot_run_leaves_the_earlier_trace(self):
        (self.dir / "trace.zst").write_text("earlier")
        self.refused(RECORD, "--", "./missing", status=127, cause="./missing")
        self.refused(RECORD, "--", "./trace.zst", status=126, cause="Permission", remedy="chmod")
        self.assertEqual([path.read_text() for path in self.dir.iterdir()], ["earlier"])
        self.record("true")
        self.assertEqual((self.dir / "trace.zst.old").read_text(), "earlier")

    def test_bad_options_launch_nothing(self):
        for options, cause in (("--frequency 0", "out of range"), ("--duration 5", "not a time"),
                               ("--source magic", "magic"), ("--cpu 8000", "CPU 8,000"),
                               ("-o no/folder", "no/folder"), ("--period 9 --frequency 9", "conflict")):
            with self.subTest(options):
                self.refused(RECORD, *options.split(), "--", "echo", "ran", status=125, cause=cause)

    def test_a_refused_perf_event_open_names_the_remedy(self):
        self.refused(WORKLOADS / "without_perf", RECORD, "--", "echo", "ran", status=125,
                     cause="perf_event_open", remedy="seccomp")

    def test_children_and_orphans_are_followed_to_the_last(self):
        self.record("sh", "-c", '"$0" $1 0.3 & (sleep 0.5; "$0" $1 0.3) & exit', *BUSY)
        by_pid = {}
        for sample in self.dump("samples"):
            by_pid[sample["pid"]] = by_pid.get(sample["pid"], 0) + int(sample["period"]) / 1e9
        for seconds in sorted(by_pid.values())[-2:]:
            self.assertAlmostEqual(seconds, 0.3, delta=0.1)

    @unittest.skipUnless(os.geteuid() == 0, "needs root")
    def test_under_sudo_the_trace_is_the_users(self):
        self.call(RECORD, "--", "true", env={**os.environ, "SUDO_UID": "1234", "SUDO_GID": "567"})
        status = (self.dir / "trace.zst").stat()
        self.assertEqual((status.st_uid, status.st_gid, status.st_mode & 0o777), (1234, 567, 0o600))

    @unittest.skipUnless(os.geteuid() == 0, "needs root, to give it up")
    def test_an_ordinary_user_can_record(self):
        if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2:
            self.skipTest("this machine allows them no events")
        self.call("cp", RECORD, BUSY[0], ".")
        self.dir.chmod(0o777)
        self.call("./pact-record", "--", "./hotcold", 16, 1, user=NOBODY, group=NOBODY)
        trace = self.analyze()["trace"]
        self.assertGreater(trace["usable_samples"], 200)
        self.assertAlmostEqual(trace["footprint_bytes"] / 2**20, 17, delta=2)


class Contents(Case):
    def test_closing_line_agrees_with_the_trace(self):
        line = self.record(*BUSY, 0.3, options=["-o", "a b.zst"]).stderr.splitlines()[-1]
        trace = self.analyze(input="a b.zst")["trace"]
        self.assertIn(f"{trace['samples']:,} {trace['source']} samples "
                      f"({trace['usable_samples']:,} with an address), 0 lost", line)
        self.assertTrue(line.endswith("pact-analyze 'a b.zst'"))
        self.call("zstd", "-t", "a b.zst")

    def test_tsc_times_agree_with_the_workloads_clock(self):
        done = self.record("python3", "-c", "import mmap, time\n"
                           "a = mmap.mmap(-1, 77 << 12); t = time.monotonic_ns(); time.sleep(1)\n"
                           "b = mmap.mmap(-1, 99 << 12); print(time.monotonic_ns() - t)")
        born = {int(row["end"], 16) - int(row["start"], 16) >> 12: int(row["born_ns"])
                for row in self.dump("mappings") if "zero" in row["name"]}
        self.assertAlmostEqual((born[99] - born[77]) / int(done.stdout), 1, delta=0.02)

    def test_snapshots_hold_every_key_of_the_kernels_files(self):
        self.record("sleep", 0.55, options=["--snapshot-interval", "100ms"])
        rows = self.dump("snapshots")
        report = self.analyze()
        self.assertEqual(report["trace"]["snapshots"], len({row["time_ns"] for row in rows}))
        self.assertGreater(report["trace"]["snapshots"], 3)
        self.assertEqual({row["key"] for row in rows if row["file"] == "vmstat"},
                         set(Path("/proc/vmstat").read_text().split()[::2]))
        if report["memory_stat"]:
            self.assertGreater(report["memory_stat"]["other_processes"], 0)  # this one

    def test_lost_samples_are_counted(self):
        # The workload stops its recorder while it runs for far more than the rings hold.
        done = self.record("sh", "-c", 'kill -STOP $PPID; "$0" $1 2; kill -CONT $PPID', *BUSY,
                           options=["--source", "timer", "--frequency", "10000"])
        trace = self.analyze()["trace"]
        self.assertGreater(trace["lost"], 1000)
        self.assertIn(f"{trace['lost']:,} lost", done.stderr)
        self.assertAlmostEqual((trace["samples"] + trace["lost"]) / 20000, 1, delta=0.25)


class Endings(Case):
    def start(self, script, **options):
        """Returns once the recorder has flushed samples."""
        recorder = subprocess.Popen([RECORD, "--", "sh", "-c", script, *map(str, BUSY)],
                                    cwd=self.dir, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                                    text=True, start_new_session=True, **options)
        self.addCleanup(recorder.__exit__, None, None, None)
        wait_for(lambda: self.call(ANALYZE, "trace.zst", "--dump", "samples",
                                   status=None).stdout.count("\n") > 50)
        return recorder

    def check_trace(self, truncated):
        trace = self.analyze()["trace"]
        self.assertEqual(trace["truncated"], truncated)
        self.assertGreater(trace["samples"], 50)

    def test_ctrl_c_stops_the_workload_and_leaves_a_whole_trace(self):
        recorder = self.start('exec "$0" $1 60', preexec_fn=lambda: signal.signal(2, signal.SIG_DFL))
        os.killpg(recorder.pid, signal.SIGINT)
        self.assertEqual(recorder.wait(), 128 + signal.SIGINT)
        self.check_trace(truncated=False)

    def test_duration_ends_the_trace_and_not_the_workload(self):
        done = self.record(*BUSY, 1.5, options=["--duration", "500ms"])
        self.assertIn("hot_bytes", done.stdout)
        self.assertAlmostEqual(self.analyze()["trace"]["duration_s"], 0.6, delta=0.11)
        self.check_trace(truncated=False)

    def test_a_killed_recorder_leaves_the_workload_and_its_chunks(self):
        for how, truncated in ((signal.SIGKILL, True), (signal.SIGTERM, False)):
            recorder = self.start('"$0" $1 0.5; read -r word; echo "$word"', stdin=subprocess.PIPE)
            recorder.send_signal(how)
            recorder.wait()
            self.assertIn("alive", recorder.communicate("alive\n")[0])
            self.check_trace(truncated)
            (self.dir / "trace.zst").unlink()

    def test_a_full_disk_leaves_the_workload_and_the_flushed_chunks(self):
        self.record(*BUSY, 1.2)
        limit = (self.dir / "trace.zst").stat().st_size + 2000
        done = self.call(RECORD, "--", *BUSY, 5, status=125,
                         preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
        self.assertIn("hot_bytes", done.stdout)
        self.assertIn("cannot write", done.stderr)
        self.check_trace(truncated=True)

    def test_a_cut_trace_gives_its_whole_chunks_and_a_warning(self):
        self.record(*BUSY, 2.2)
        whole = (self.dir / "trace.zst").read_bytes()
        samples = self.dump("samples")
        # A block starts 8 bytes before its sync marker, and counts its samples at byte 24.
        starts = [match.start() - 8 for match in re.finditer(b"\x89PACT\r\n\x1a", whole)]
        counts = [int.from_bytes(whole[at + 24:at + 28], "little") for at in starts]
        self.assertGreater(sum(map(bool, counts)), 2)
        cuts = [at + step for at in starts[1:] for step in (-1, 0, 1)]
        kept = {}
        for cut in [1, 20, len(whole) - 1, *cuts, *random.Random(1).sample(range(1, len(whole)), 30)]:
            (self.dir / "cut").write_bytes(whole[:cut])
            report = self.analyze(input="cut")
            self.assertTrue(report["trace"]["truncated"])
            self.assertIn("truncated", report["warnings"][0])
            got = self.dump("samples", input="cut")
            self.assertEqual(got, samples[:len(got)])
            self.assertEqual(kept.setdefault(sum(at <= cut for at in starts[1:]), len(got)), len(got))
        self.assertEqual(max(kept.values()), len(samples))
        self.assertEqual(len(set(kept.values())), len(starts) - 1)


if __name__ == "__main__":
    main()
