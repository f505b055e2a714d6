"""Record, analyze and replay on two nodes, with the workload itself as the witness."""
import unittest

import placement
from guest import Job, boot, shell
from promises import broken_keys
from replays import schedule
from support import ANALYZE, BUILD, PAGE, REPLAY, WORKLOADS, main

PAGE_SIZES = "4K", "2M"
# A test may fill the pool of hugetlb only in a machine of its own.
HUGETLB = Job(f"uname -r >release; echo 4 >/proc/sys/vm/nr_hugepages && {shell(BUILD / 'tests/unit/record-page_sizes')} 2>&1")


def pipeline(page_size):
    workload = shell(WORKLOADS / "hotcold", 40, 2)
    return Job(placement.plan(workload, "--policy", "topk", "--fast", "20%", "--page-size", page_size,
                              record=("--no-names",))
               + f"{shell(REPLAY)} plan --stats stats -- {workload} >replayed")


def half_of_the_hot_pages():
    """Every access goes to the hot tenth, and the schedule makes half of that fast."""
    return Job(f"""set -e
        {shell(REPLAY, "plan", "--record", "again.zst", "--", WORKLOADS / "hotcold", 10, 3, 1)}
        {shell(ANALYZE)} again.zst --json >check
        {shell(ANALYZE)} again.zst >text""",
        {"plan": schedule("predicted-fast-share 0.25", "region a size=10M", "step wall=0", "start a 7M 512K")})


class Pipeline(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        jobs = {size: pipeline(size) for size in PAGE_SIZES}
        jobs |= {"racing": placement.racing(2), "record": half_of_the_hot_pages(), "hugetlb": HUGETLB}
        cls.results = boot(jobs, *placement.MACHINE, "--memory", "384", "--timeout", "580", job_seconds=400)

    def result(self, name):
        result = self.results[name]
        self.assertEqual(result.status, 0, result.stderr)
        return result

    def test_hot_pages_end_up_fast_within_the_capacity(self):
        for page_size in PAGE_SIZES:
            with self.subTest(page_size):
                result = self.result(page_size)
                seen, row = result.json("replayed"), result.json("analysis")["policies"][0]
                self.assertGreaterEqual(seen["hot_on_node0"] * PAGE / seen["hot_bytes"], 0.9, result.stderr)
                peak = result.json("stats")["audit"]["peak"]
                self.assertLessEqual(peak["fast_bytes"] - peak["demoting_bytes"], 1.05 * row["fast_bytes"])
                # The workload counts while cold pages take turns, and so can see a page and its successor.
                self.assertLessEqual(seen["on_node0"] * PAGE, 2 * row["fast_bytes"], result.stderr)

    def test_the_report_has_its_promised_keys(self):
        self.assertEqual(broken_keys("replay", *(self.result(size).json("stats") for size in PAGE_SIZES)), [])

    def test_the_hot_one_of_four_racing_threads_is_found(self):
        result = self.result("racing")
        for run in range(2):
            hot_share, fullness, _ = placement.racing_figures(result, run)
            self.assertGreaterEqual(hot_share, 0.95, result.stderr)
            self.assertLessEqual(fullness, 1.05, result.stderr)

    def test_a_recorded_replay_measures_the_share_that_was_made_fast(self):
        result = self.result("record")
        shares = result.json("check")["replay"]
        self.assertEqual(shares["predicted_fast_share"], 0.25)
        self.assertNotIn("mid-run", " ".join(result.json("check")["warnings"]))
        # Nearer to the true half than to the prediction, to nothing or to all.
        self.assertAlmostEqual(shares["measured_fast_share"], 0.5, delta=0.125)
        self.assertIn("predicted 25.0%, measured", result.text("text"))

    def test_the_recorder_knows_the_size_of_a_hugetlb_page(self):
        if tuple(map(int, self.result("hugetlb").text("release").split(".")[:2])) < (6, 7):
            self.skipTest("the guest's kernel has no PAGEMAP_SCAN")
        self.assertIn("OK ] a_hugetlb_page_has_the_size_of_its_pool", self.result("hugetlb").stdout)


if __name__ == "__main__":
    main()
