"""Idle memory by referenced counts, which any kernel offers and which touch only the workload."""
from attaching import TIMER, AttachCase, wait_for
from support import ANALYZE, MIB, RECORD, WORKLOADS, main

SIZE = 128 * MIB
SCANS = "--idle-method", "referenced", "--idle-interval", "300ms"


class Idle(AttachCase):
    def watch(self):
        workload = self.start(WORKLOADS / "half_idle", SIZE // MIB)
        return workload, self.attach(workload.pid, options=SCANS)

    def stop(self, recorder):
        recorder.send_signal(2)
        self.finish(recorder)

    def test_a_planted_half_is_found_and_labelled(self):
        workload, recorder = self.watch()
        wait_for(lambda: len(self.seen("idle")) >= 3)
        self.stop(recorder)
        idle = self.analyze()["idle"]
        flushed = idle["tlb_flushed"]
        self.assertAlmostEqual(idle["idle_bytes"] / (SIZE / 2), 1, delta=0.02)
        self.assertAlmostEqual(idle["share"], 0.5, delta=0.01)
        self.assertEqual((idle["method"], idle["bound"]), ("referenced", "exact" if flushed else "upper"))
        self.assertEqual((idle["mappings"][0]["pid"], idle["mappings"][0]["resident_bytes"]),
                         (workload.pid, SIZE))
        self.assertEqual(self.analyze("--idle-time", "1h")["idle"]["bound"], "upper")
        self.assertEqual(self.analyze("--idle-time", "1us")["idle"]["bound"],
                         "lower" if flushed else "estimate")
        self.assertRegex(self.call(ANALYZE, "trace.zst", "--idle-time", "1h").stdout,
                         r"Untouched for .*: at most 6\d(\.\d)? MiB of 1[23]\d MiB .*\n.*referenced")

    def test_memory_that_processes_share_counts_once(self):
        for mode in ("forked", "shared"):
            with self.subTest(mode):
                (self.dir / "trace.zst").unlink(missing_ok=True)
                recorder = self.start(RECORD, *TIMER, *SCANS, "--", WORKLOADS / "half_idle", 128, mode)
                # The longest window must begin after the memory was filled.
                nr_early = len(self.seen("idle")) + 3
                wait_for(lambda: len(self.seen("idle")) > 2 * nr_early)
                recorder.terminate()
                recorder.wait()
                recorder.communicate()
                idle = self.analyze()["idle"]
                self.assertAlmostEqual(idle["idle_bytes"] / (64 * MIB), 1, delta=0.02)
                self.assertAlmostEqual(idle["share"], 0.5, delta=0.01)

    def test_halves_that_take_turns_are_not_idle_over_both_turns(self):
        workload, recorder = self.watch()
        self.spawn("python3", "-Sc", "import os, sys, time\n"
                   "while os.write(int(sys.argv[1]), b'\\n'): time.sleep(0.02)",
                   workload.stdin.fileno(), pass_fds=[workload.stdin.fileno()])
        wait_for(lambda: len(self.seen("idle")) >= 7)
        self.stop(recorder)
        self.assertLess(self.analyze()["idle"]["share"], 0.02)

    def test_without_scans_it_is_unknown(self):
        self.record("true")
        report = self.analyze("--idle-time", "1s")
        self.assertIsNone(report["idle"])
        self.assertIn("--idle", " ".join(report["warnings"]))
        self.refused(RECORD, "--idle-method", "magic", "--", "echo", "ran", status=125, cause="magic")


if __name__ == "__main__":
    main()
