"""--compare and --measure-machine on two emulated nodes, which are equally fast."""
import json
import unittest

import placement
from guest import Job, boot, shell
from replays import schedule
from support import ANALYZE, REPLAY, WORKLOADS, main

# Half of the workload's 2,048 pages are fast.
PLAN = schedule("predicted-slowdown 0.25", "region data size=8M", "step wall=0", "start data 0 4M",
                capacity="4M")
WORKLOAD = shell(WORKLOADS / "hotcold", 8, 0.5)


class Measuring(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        compare = shell(REPLAY, "plan", "--compare", "--rounds", 2, "--stats", "stats")
        cls.results = boot({
            "time": Job(f"{compare} -- sh -c 'cat; sleep 0.3' <plan", {"plan": PLAN}),
            "metric": Job(f"""{compare} --metric '"bytes": (\\d+)' -- {WORKLOAD}""", {"plan": PLAN}),
            "failing": Job(f"{compare} -- sh -c 'exit 7'", {"plan": PLAN}),
            "machine": Job(f"""{shell(REPLAY)} --measure-machine measured &&
                sed 's/"slow_latency_ns": .*/"slow_latency_ns": 99999,/' measured >m.json &&
                {shell(ANALYZE)} in.csv --machine m.json --json >report""",
                           {"in.csv": "address\n4096\n"}),
            "astray": Job(f"{compare} -- true", {"plan": schedule("region a size=8M", "step wall=0", "fast a 0 4M")}),
        }, *placement.MACHINE, "--memory", "320", "--timeout", "580", job_seconds=400)

    def test_every_run_is_timed_and_gets_all_of_stdin(self):
        result = self.results["time"]
        self.assertEqual(result.stdout, PLAN * 7, result.stderr)
        compared = result.json("stats")["comparison"]
        for arm in ("all_fast", "all_slow", "schedule"):
            self.assertGreater(min(compared[arm]["figures"]), 0.3)
        (a, b), (c, d) = compared["schedule"]["figures"], compared["all_fast"]["figures"]
        self.assertAlmostEqual(compared["schedule"]["slowdown"], (a * b / c / d) ** 0.5 - 1)
        self.assertIn("predicted 25.0%", result.stderr)

    def test_the_three_placements_take_turns(self):
        result = self.results["metric"]
        self.assertEqual([json.loads(line)["on_node0"] for line in result.stdout.splitlines()],
                         [2048, 0, 1024, 2048, 1024, 2048, 0], result.stderr)
        self.assertEqual(result.json("stats")["comparison"]["all_slow"]["figures"], [8 << 20] * 2)

    def test_a_failing_workload_gives_its_status_and_no_figures(self):
        result = self.results["failing"]
        self.assertEqual((result.status, "stats" in result.files), (7, False))
        self.assertIn("status 7", result.stderr)

    def test_a_replay_that_misses_its_regions_says_so(self):
        self.assertRegex(self.results["astray"].stderr, "warning: 100.* in regions that were not found")

    def test_the_measured_machine_is_a_machine_file(self):
        result = self.results["machine"]
        self.assertEqual(result.status, 0, result.stderr)
        measured, used = result.json("measured"), result.json("report")["machine"]
        for key in ("fast_latency_ns", "fast_gb_per_s", "slow_gb_per_s", "move_4k_ns", "move_2m_ns"):
            self.assertEqual(used[key], measured[key])


if __name__ == "__main__":
    main()
