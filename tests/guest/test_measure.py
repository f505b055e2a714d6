"""--compare and --measure-machine on two emulated nodes, which are equally fast."""
import json
import unittest

import placement
from guest import Job, boot, shell
from promises import broken_keys
from replays import schedule
from support import ANALYZE, REPLAY, WORKLOADS, main

# Half of the workload's 512 pages are fast.
PLAN = schedule("predicted-slowdown 0.25", "region data size=2M", "step wall=0", "start data 0 1M",
                capacity="1M")
WORKLOAD = shell(WORKLOADS / "hotcold", 2, 0.2)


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
            "interrupted": Job(f"""{compare} -- sh -c 'trap "exit 0" INT; kill -INT $PPID; while :; do sleep 0.1; done'""",
                               {"plan": PLAN}),
            "planted": Job(f"""echo precious >victim; ln -s victim link; chown -h 65534 link
                {shell(REPLAY)} --measure-machine link; echo $?
                {shell(REPLAY)} plan --record link -- echo ran; echo $?; rm link""", {"plan": PLAN}),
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

    def test_the_report_has_its_promised_keys(self):
        self.assertEqual(broken_keys("comparison", self.results["time"].json("stats")), [])

    def test_the_three_placements_take_turns(self):
        result = self.results["metric"]
        self.assertEqual([json.loads(line)["on_node0"] for line in result.stdout.splitlines()],
                         [512, 0, 256, 512, 256, 512, 0], result.stderr)
        self.assertEqual(result.json("stats")["comparison"]["all_slow"]["figures"], [2 << 20] * 2)

    def test_a_failing_workload_gives_its_status_and_no_figures(self):
        result = self.results["failing"]
        self.assertEqual((result.status, "stats" in result.files), (7, False))
        self.assertIn("status 7", result.stderr)

    def test_an_interrupted_run_gives_no_figures_even_if_it_exits_with_0(self):
        result = self.results["interrupted"]
        self.assertEqual((result.status, "stats" in result.files), (125, False), result.stderr)
        self.assertIn("was cut short", result.stderr)

    def test_a_strangers_link_is_not_followed(self):
        result = self.results["planted"]
        self.assertEqual((result.stdout, result.text("victim")), ("125\n125\n", "precious\n"), result.stderr)
        self.assertEqual(result.stderr.count("is a link of another user's"), 2, result.stderr)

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
