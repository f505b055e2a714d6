"""Idle memory by referenced counts, which any kernel offers and which touch only the workload."""
from attaching import AttachCase, wait_for
from support import ANALYZE, MIB, RECORD, WORKLOADS, main

SIZE = 256 * MIB


class Idle(AttachCase):
    def watch(self):
        workload = self.start(WORKLOADS / "half_idle", SIZE // MIB)
        return workload, self.attach(workload.pid, options=["--idle-method", "referenced",
                                                            "--idle-interval", "300ms"])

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
                         r"Untouched for .*: at most 1\d\d MiB of 25\d MiB .*\n.*referenced")

    def test_memory_that_processes_share_counts_once(self):
        for mode in ("forked", "shared"):
            with self.subTest(mode):
                self.call("sh", "-c", 'sleep 5 | "$0" --idle-method referenced --idle-interval 300ms '
                          '--duration 3s -- "$1" 128 $2', RECORD, WORKLOADS / "half_idle", mode)
                idle = self.analyze()["idle"]
                self.assertAlmostEqual(idle["idle_bytes"] / (64 * MIB), 1, delta=0.02)
                self.assertAlmostEqual(idle["share"], 0.5, delta=0.01)

    def test_halves_that_take_turns_are_not_idle_over_both_turns(self):
        workload, recorder = self.watch()

        def swap_and_look():
            print(file=workload.stdin, flush=True)
            return len(self.seen("idle")) >= 3

        wait_for(swap_and_look)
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
