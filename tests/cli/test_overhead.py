"""The recorder's account of its cost, and --max-overhead. tests/bench/overhead has the slowdown."""
import resource
from collections import Counter

from attaching import TIMER, AttachCase
from support import RECORD, WORKLOADS, main

CROWD = WORKLOADS / "crowd"
# Far more samples than any machine gives for 3%.
LIMITED = *TIMER, "--frequency", 25000, "--max-overhead", 3


def children_cpu():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


class Overhead(AttachCase):
    def test_the_account_agrees_with_the_kernels(self):
        workload = self.start(WORKLOADS / "half_idle", 64)
        before = children_cpu()
        self.call(RECORD, *TIMER, "--pid", workload.pid, "--duration", "1s", "--idle-method", "referenced",
                  "--idle-interval", "20ms")
        spent = children_cpu() - before
        overhead = self.analyze()["overhead"]
        # Its exit, which a sanitizer makes slow, is after the account.
        self.assertTrue(0.4 < overhead["recorder_cpu_s"] / spent < 1.05, (overhead, spent))
        self.assertGreater(min(s for name, s in overhead["activities_s"].items() if name != "names"), 0)
        self.assertGreater(overhead["activities_s"]["idle_scans"], overhead["activities_s"]["snapshots"])
        self.assertIsNone(overhead["estimated_share"])

    def check_weights(self, truth):
        periods = {tid: Counter() for tid in truth}
        for sample in self.dump("samples"):
            if sample["event"] == "task-clock" and int(sample["tid"]) in truth:
                periods[int(sample["tid"])][int(sample["period"])] += 1
        for tid, seconds in truth.items():
            self.assertGreater(max(periods[tid]), 40000)
            self.assertLessEqual(set(periods[tid]), {40000, 160000, 640000, 2560000})
            self.check_once(sum(ns * count for ns, count in periods[tid].items()) / 1e9, seconds)

    def test_weights_add_up_to_the_cpu_time_of_inherited_threads(self):
        done = self.record(CROWD, 2, 0.25, options=LIMITED)
        self.check_weights({int(tid): float(seconds)
                            for tid, seconds in map(str.split, done.stdout.splitlines()[1:])})

    def test_weights_add_up_to_the_cpu_time_of_attached_threads(self):
        crowd = self.start(CROWD, 2, 0.25)
        recorder = self.attach(crowd.pid, options=LIMITED)
        truth = self.release(crowd)
        self.finish(recorder)
        self.check_weights(truth)

    def test_a_storm_of_faults_is_thinned_and_the_footprint_kept(self):
        recorder = self.start(
            RECORD, *TIMER, "--max-overhead", 1, "--", "python3", "-Sc", "import mmap, sys, time\n"
            "while time.process_time() < 0.6:\n"
            "    m = mmap.mmap(-1, 32 << 20, mmap.MAP_PRIVATE); m.madvise(mmap.MADV_NOHUGEPAGE)\n"
            "    m[::4096] = bytes(8192); m.close()\n"
            "m = mmap.mmap(-1, 128 << 20, mmap.MAP_PRIVATE); m[::4096] = bytes(32768)\n"
            "print('ready', flush=True); sys.stdin.read()")
        recorder.terminate()  # it scans once more
        recorder.wait()
        report = self.analyze()
        self.assertTrue(report["overhead"]["thinned_touches"])
        self.assertAlmostEqual(report["trace"]["footprint_bytes"] / 2**20, 140, delta=12)

    def test_a_bad_budget_is_refused(self):
        for text in "0", "101", "little":
            self.refused(RECORD, "--max-overhead", text, "--", "echo", "ran", status=125, cause=text)


if __name__ == "__main__":
    main()
