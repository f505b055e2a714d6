"""The policies with hindsight: `optimal` and `static`."""
import itertools
import random

from lab import MS, Lab
from support import main

PAGES = 65536
HINDSIGHT = "--policy", "optimal,static"
# They move pages in answer to single samples, which the bound does not cover.
BETWEEN_WINDOWS = {"lru", "belady"}


def zipf(draw, nr_pages, count):
    """Returns ranks."""
    sums = list(itertools.accumulate(1 / rank for rank in range(1, nr_pages + 1)))
    return draw.choices(range(nr_pages), cum_weights=sums, k=count)


def drifting(draw, nr_pages, count, step):
    """Scattered Zipf, whose ranks shift by one page every `step` samples."""
    return [(rank + i // step) * 7919 % nr_pages
            for i, rank in enumerate(zipf(draw, nr_pages, count))]


def phases(draw, nr_pages, count):
    """A contiguous tenth gets 90%; it lies elsewhere in each quarter of the run."""
    return [draw.randrange(nr_pages // 10) + i * 4 // count * (nr_pages // 5)
            if draw.random() < 0.9 else draw.randrange(nr_pages) for i in range(count)]


class Hindsight(Lab):
    def rows(self, *options):
        return {row["policy"]: row for row in self.simulate(*options)["policies"]}

    def test_optimal_by_hand(self):
        # One page fits. Each window of 40 samples belongs to one page, but for a stray sample of
        # page 2 in each quarter. A swap costs far less than a window and gains nothing on a stray.
        self.write([page for owner in (0, 0, 1, 0, 1, 1) for page in ([owner] * 9 + [2]) * 4])
        options = "--policy", "optimal", "--fast", "4K", "--window", "40ms", "--footprint", "12K"
        self.assertEqual(self.moves(*options), [(0, [("start", 0)]),
                                                (80, [("slow", 0), ("fast", 1)]),
                                                (120, [("slow", 1), ("fast", 0)]),
                                                (160, [("slow", 0), ("fast", 1)])])
        row = self.rows(*options)["optimal"]
        self.assertEqual((row["scoring"], row["bound"]["scoring"]), ("held-out", "bound"))
        self.assertAlmostEqual(row["bound"]["fast_share"], 0.9)
        self.assertAlmostEqual(row["fast_share"], 0.9, delta=0.01)
        found = row["bound"]["findings"]
        self.assertEqual((found["method"], found["distance"]), ("exact", 0))
        self.assertAlmostEqual(found["lower_bound_ns"] / row["bound"]["cost_ns"], 1)
        self.assertNotIn("lower_bound_ns", row["findings"])

    def test_optimal_does_not_move_for_less_than_a_move_costs(self):
        # The same owners; but at period 1 a window on the slow tier costs less than a swap.
        owners = [owner for owner in (0, 0, 1, 0, 1, 0) for _ in range(8)]
        self.forge((i * MS, page) for i, page in enumerate(owners))
        bound = self.rows("--policy", "optimal", "--fast", "4K", "--window", "8ms")["optimal"]["bound"]
        self.assertEqual((bound["promotions"], bound["demotions"]), (0, 0))
        self.assertAlmostEqual(bound["fast_share"], 4 / 6)

    def test_static_by_hand(self):
        # Pages 5 and 2 are the hottest, and arrive after two others would have filled the tier.
        self.write([7, 0, 5, 2, 5, 2, 5, 5, 2, 3] * 32)
        options = "--policy", "static", "--fast", "8K", "--window", "10ms"
        self.assertEqual(self.moves(*options), [(0, [("start", 2), ("start", 5)])])
        self.assertAlmostEqual(self.rows(*options)["static"]["fast_share"], 0.7)
        self.assertEqual(self.moves(*options, "--initial", "slow"),
                         [(10, [("fast", 2), ("fast", 5)])])

    def test_no_policy_costs_less_than_the_bound(self):
        draw = random.Random(1)
        for pages, period in ((drifting(draw, 500, 2000, 40), 5), (phases(draw, 500, 2000), 200)):
            self.forge(((i * MS, page) for i, page in enumerate(pages)), period=period)
            for initial in ("first-touch", "slow"):
                rows = self.rows("--policy", "all", "--window", "200ms", "--page-size", "4K",
                                 "--fast", "10%", "--initial", initial)
                bound = rows["optimal"]["bound"]["findings"]["lower_bound_ns"]
                self.assertGreater(bound, 0)
                self.assertGreaterEqual(rows["static"]["bound"]["cost_ns"], bound)
                for name in rows.keys() - BETWEEN_WINDOWS:
                    self.assertGreaterEqual(rows[name]["cost_ns"], bound, name)
                    self.assertGreaterEqual(rows[name]["gap_to_optimal"]["cost_to_bound"], 0, name)

    def test_a_large_schedule_is_near_its_bound(self):
        self.write(drifting(random.Random(2), 15000, 40000, 60))
        bound = self.rows("--policy", "optimal:exact=10000", "--fast", "2%", "--window", "1500ms",
                          "--footprint", "60000K")["optimal"]["bound"]
        found = bound["findings"]
        self.assertEqual(found["method"], "lagrangian")
        self.assertAlmostEqual(found["schedule_ns"] / bound["cost_ns"], 1)
        self.assertAlmostEqual(found["distance"], bound["cost_ns"] / found["lower_bound_ns"] - 1)
        self.assertLess(found["distance"], 0.02)

    def test_both_methods_agree(self):
        self.write(phases(random.Random(3), 800, 4000))
        exact, priced = (row["bound"]["findings"] for row in self.simulate(
            "--policy", "optimal:exact=100000/0", "--fast", "5%")["policies"])
        self.assertEqual((exact["method"], priced["method"]), ("exact", "lagrangian"))
        self.assertLessEqual(priced["lower_bound_ns"], exact["schedule_ns"])
        self.assertLessEqual(exact["schedule_ns"], priced["schedule_ns"])

    def test_past_its_limit_it_merges_windows_and_claims_no_bound(self):
        self.write(phases(random.Random(4), 200, 8000))
        row = self.rows("--policy", "optimal:limit=1000", "--fast", "10%", "--window", "50ms",
                        "--schedule", "plan")["optimal"]
        self.assertGreater(row["bound"]["findings"]["merged_windows"], 1)
        self.assertIn("no lower bound", row["bound"]["notes"][0])
        self.assertIsNone(row["gap_to_optimal"]["cost_to_bound"])
        self.assertGreater(row["fast_share"], 0.6)

    def test_uniform_accesses_get_the_fast_tiers_share(self):
        for seed, nr_pages in enumerate((PAGES // 2, 4000, 200)):
            draw = random.Random(seed)
            self.write(draw.randrange(nr_pages) for _ in range(4000))
            for options in (["--footprint", f"{nr_pages * 4}K"], [], ["--initial", "slow"]):
                for row in self.simulate(*HINDSIGHT, "--fast", "25%", *options)["policies"]:
                    self.assertEqual(row["findings"]["forecast"], [])
                    self.assertLess(row["fast_share"], 0.25 + 0.03)  # three standard errors
                    if "slow" not in options:
                        self.assertGreater(row["fast_share"], 0.25 - 0.03)

    def check_against_truth(self, chance, expected):
        """Returns the rows, whose held-out scores must be those of their placements."""
        self.write(random.Random(5).choices(range(PAGES), chance, k=12500))
        options = "--fast", "10%", "--footprint", "256M"
        rows = self.rows(*HINDSIGHT, *options)
        self.simulate("--policy", "static", *options, "--schedule", "plan")
        truth = sum(chance[page] for page in next(self.placements([0]))) / sum(chance)
        self.assertAlmostEqual(rows["static"]["fast_share"], truth, delta=0.02)
        for row in rows.values():
            self.assertAlmostEqual(row["fast_share"], expected, delta=0.02)
            self.assertGreater(row["bound"]["fast_share"], 0.99)
        return rows.values()

    def test_contiguous_heat_is_pooled(self):
        tenth = range(25000, 25000 + PAGES // 10)
        for row in self.check_against_truth([81 if p in tenth else 1 for p in range(PAGES)], 0.9):
            self.assertGreater(row["findings"]["pooled_pages"], 8)

    def test_scattered_heat_is_not_pooled(self):
        chance = [1 / rank for rank in range(1, PAGES + 1)]
        random.Random(6).shuffle(chance)
        # The tier takes every page among the 6,250 studied samples, and others at random.
        total = sum(chance)
        seen = [1 - (1 - weight / total) ** 6250 for weight in chance]
        covered = sum(weight * p for weight, p in zip(chance, seen)) / total
        filled = (PAGES // 10 - sum(seen)) / (PAGES - sum(seen))
        for row in self.check_against_truth(chance, covered + (1 - covered) * filled):
            self.assertEqual(row["findings"]["pooled_pages"], 1)

    def test_hindsight_beats_online_policies_on_thin_traces(self):
        draw = random.Random(7)
        for pages, fast in ((drifting(draw, 16384, 10000, 100), "1%"),
                            (phases(draw, 16384, 10000), "10%")):
            self.write(pages)
            rows = self.rows("--policy", "optimal,topk,first-touch", "--fast", fast,
                             "--footprint", "64M")
            self.assertEqual(rows["optimal"]["rank"], 1)

    def test_steady_pages_use_the_room_until_hotter_ones_arrive(self):
        # Pages 0 to 9 fill the tier. From half time, a process with hotter pages shares it.
        draw = random.Random(8)
        rows = [(1, draw.randrange(10)) if i < 4000 or draw.random() < 0.3 else
                (2, draw.randrange(10)) for i in range(8000)]
        (self.dir / "in").write_text("time_ns,pid,address\n" + "".join(
            f"{i * MS},{pid},{(page + 1) * 4096}\n" for i, (pid, page) in enumerate(rows)))
        row = self.rows("--policy", "optimal", "--fast", "40K")["optimal"]
        self.assertAlmostEqual(row["fast_share"], (1 + 0.7) / 2, delta=0.02)


if __name__ == "__main__":
    main()
