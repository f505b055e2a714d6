"""The policies that watch page tables, on traces worked by hand.

At a period of 1 the samples are all the accesses, and nothing is drawn at random.
"""
import math
import random

from lab import MS, Lab
from support import main


def swap(time, demoted, promoted):
    return [(time, "slow", demoted), (time, "fast", promoted)]


class Kernel(Lab):
    def trace(self, nr_pages, samples, **options):
        """Page i is first touched after i ms. Then come the samples (milliseconds, page)."""
        samples = [(page, page) for page in range(nr_pages)] + samples
        self.forge([(time * MS, *rest) for time, *rest in samples], **options)

    def row(self, policy, *options):
        return self.simulate("--policy", policy, *options)["policies"][0]

    def said(self, policy, *options):
        """The whole report, wherever it puts a policy's notes."""
        return str(self.simulate("--policy", policy, *options))


class Hinted(Kernel):
    def check(self, policy, moves):
        """Three pages fit, and 0, 1 and 2 start fast. The reserve rounds up to one page, so
        reclaim demotes 0, the least recent, at its first tick."""
        self.assertEqual(self.changes("--policy", policy, "--fast", "12K"),
                         ([0, 1, 2], [(10, "slow", 0), *moves]))

    def test_tpp(self):
        #   ms  page                                           fast afterwards, least recent first
        #  500  3  not armed: the scanner starts at 1 s        1 2
        #  600  0  armed by its demotion: promoted             2 0
        #  700  2  a hit                                       0 2
        # 1200  3  armed at 1 s: promoted                      2 3
        # 1300  4  likewise                                    3 4
        self.trace(5, [(500, 3), (600, 0), (700, 2), (1200, 3), (1300, 4), (1400, 3), (2100, 3)])
        self.check("tpp", swap(600, 1, 0) + swap(1200, 0, 3) + swap(1300, 2, 4))
        # If it takes two touches, 0, 3 and 4 are only marked. At 1400 page 3 is not armed; the
        # pass at 2 s arms it again.
        self.check("tpp:touches=2", swap(2100, 1, 3))

    def test_every_policy_with_a_window_takes_and_reports_it(self):
        self.trace(5, [(500, 3), (2100, 3)])
        for policy in "tpp", "nomad", "numa-balancing", "damon", "soar":
            row = self.row(f"{policy}:window=50ms")
            self.assertEqual(row["window_ns"], 50 * MS, policy)

    def test_reclaim_forgets_pages_that_were_freed(self):
        # 1 and 2 are fast until they are freed. Then 5, 1 and 6 fill the tier, and 5 is the oldest.
        scans = [(0, [0]), (1, [0, 1]), (2, [0, 1, 2]), (100, []), (101, [5]), (102, [1, 5]),
                 (103, [1, 5, 6])]
        self.forge([(200 * MS, 6)], scans=[(time * MS, pages) for time, pages in scans])
        _, moves = self.changes("--policy", "tpp", "--fast", "12K")
        self.assertEqual([page % 256 for _, verb, page in moves if verb == "slow"], [0, 5])

    def test_scanner_steps_through_the_addresses(self):
        # Five pages take three steps of two: 0 and 1 at 1 s, 2 and 3 at 1.33 s, 4 at 1.67 s.
        self.trace(5, [(1300, 3), (1500, 4), (1510, 3), (1700, 4)])
        self.check("tpp:scan-size=2", swap(1510, 1, 3) + swap(1700, 2, 4))

    def test_numa_balancing(self):
        # Passes at 1 s and 6 s. A fault must come in under 1 s.
        #  600  0  demotion does not arm it
        # 1200  3  after 200 ms: promoted                      2 3
        # 2000  4  after 1 s: too late
        # 2500  4  no longer armed
        # 6100  0  armed since 1 s, not since 6 s: too late
        # 6200  4  after 200 ms: promoted                      3 4
        # 6300  1  after 300 ms: promoted                      4 1
        self.trace(5, [(600, 0), (1200, 3), (2000, 4), (2500, 4), (6100, 0), (6200, 4), (6300, 1)])
        self.check("numa-balancing:scan-period=5s",
                   swap(1200, 1, 3) + swap(6200, 2, 4) + swap(6300, 3, 1))

    def test_numa_balancing_limits_its_rate(self):
        # Two a second: the third candidate is refused, and the fourth opens another second.
        self.trace(5, [(1200, 3), (1201, 4), (1202, 0), (2300, 1)])
        self.check("numa-balancing:rate=2", swap(1200, 1, 3) + swap(1201, 2, 4) + swap(2300, 3, 1))

    def test_numa_balancing_raises_its_threshold(self):
        # Both faults take 1050 ms. After a minute with few candidates the threshold is 1125 ms.
        self.trace(5, [(2050, 4), (62050, 4)])
        self.check("numa-balancing:scan-period=60s", swap(62050, 1, 4))

    def test_numa_balancing_promotes_any_fault_into_ample_room(self):
        # Both faults are too late. Room for 4 is more than the reserve of 1 and `ample`; 3 is not.
        self.trace(5, [(2500, 3), (2600, 4)])
        self.assertEqual(self.changes("--policy", "numa-balancing:ample=2", "--fast", "16K",
                                      "--initial", "slow"), ([], [(2500, "fast", 3)]))

    NOMAD = [(1100, 3), (1200, 4), (1300, 5), (1400, 6), (1500, 7), (1600, 0), (1700, 1)]

    def test_nomad(self):
        # Each fault marks the earlier candidates: referenced, then active, then promoted.
        # 1400  6  promotes 3                                  2 3
        # 1500  7  promotes 4                                  3 4
        # 1550     a store ends the shadow of 4
        # 1600  0  promotes 5; 3 goes back to its shadow       4 5
        # 1700  1  promotes 6; 4 must be copied                5 6
        self.trace(8, self.NOMAD + [(1550, 4, "store")])
        self.check("nomad",
                   swap(1400, 1, 3) + swap(1500, 2, 4) + swap(1600, 3, 5) + swap(1700, 4, 6))
        self.assertEqual(self.row("nomad", "--fast", "12K")["findings"]["remaps"], 1)
        self.assertNotIn("no stores", self.said("nomad"))

    def test_a_remap_costs_nothing(self):
        # Without the store, one more demotion is a remap: 2 us less, in a run of 15 times 10 ns.
        slowdowns = []
        for store in [(1550, 4, "store")], []:
            self.trace(8, self.NOMAD + store, unit="nanoseconds", period=10)
            slowdowns.append(self.row("nomad", "--fast", "12K")["slowdown"])
        self.assertAlmostEqual(slowdowns[0] - slowdowns[1], 2000 / 150, places=3)
        self.assertIn("no stores", self.said("nomad"))

    def test_stores_abort_nomads_copy(self):
        # A copy takes 2 us, in which page 3 gets hundreds of stores that no sample shows.
        samples = [(time, 3, "store") for time in range(100, 900, 10)]
        self.forge([(page * MS, page) for page in range(8)] +
                   [(time * MS, *rest) for time, *rest in samples + self.NOMAD], period=10**7)
        _, moves = self.changes("--policy", "nomad", "--fast", "12K")
        self.assertNotIn(("fast", 3), [move[1:] for move in moves if move[0] > 1000])
        self.assertGreater(self.row("nomad", "--fast", "12K")["findings"]["aborted_copies"], 0)


class Damon(Kernel):
    def setUp(self):
        # Two of four pages fit, and each page is a region. Of an aggregation's 20 tests, 2 find
        # page 0 and page 2 accessed, 10 page 3, and none page 1.
        super().setUp()
        self.trace(4, [(time + page, page) for page, gap in ((0, 50), (2, 50), (3, 10))
                       for time in range(100, 15000, gap)])

    def check(self, policy, moves):
        self.assertEqual(self.changes("--policy", policy, "--fast", "8K"), ([0, 1], moves))

    def test_fixed_quotas(self):
        # 1 s  page 1 still has its accessed bit, which is now cleared. There is no room.
        # 2 s  page 1 is demoted. Page 3 scores (50 + 51) / 2, page 2 (10 + 51) / 2: 3 is promoted.
        self.check("damon:quotas=fixed", swap(2000, 1, 3))

    def test_tuned_quotas(self):
        # With no room, the demotion quota doubles each second from a byte: a page at 12 s.
        self.check("damon", swap(13000, 1, 3))
        # A new daemon's promotion quota is still a byte, as the tier has always been full.
        self.check("damon:quotas=new", [(13000, "slow", 1)])

    def test_tests_lengthen_while_they_find_too_little(self):
        # They find 14 of 80, then at twice the length 28, and at four times 36, as page 3 is
        # found by all. From 5 ms they must grow past 10 ms to find 40%.
        length = self.row("damon:observed=0.4")["findings"]["sampling_ns"]
        self.assertTrue(10 * MS < length < 20 * MS, length)
        self.assertEqual(self.row("damon")["findings"]["sampling_ns"], 5 * MS)


class BetweenSamples(Kernel):
    POLICIES = "tpp", "numa-balancing", "nomad", "damon:quotas=fixed"

    def uniform(self, seconds, period):
        draw = random.Random(1)
        self.forge([(i * MS, draw.randrange(20000)) for i in range(seconds * 1000)], period=period)

    def test_pages_fault_at_the_programs_rate(self):
        # 11,000 accesses a second on 20,000 pages reach a page in a pass with chance
        # 1 - exp(-0.55). No fault meets the threshold, so 15,000 pages stay slow for five passes.
        self.uniform(6, period=11)
        row = self.row("numa-balancing:threshold=1ns", "--footprint", "80000K", "--fast", "25%")
        expected = 5 * 15000 * (1 - math.exp(-0.55))
        self.assertAlmostEqual(row["findings"]["hint_faults"] / expected, 1, delta=0.1)

    def test_free_room_does_not_turn_first_samples_into_hits(self):
        self.uniform(4, period=1)
        for policy in self.POLICIES:
            self.assertLess(self.row(policy, "--fast", "25%")["fast_share"], 0.27, policy)

    def test_a_hot_set_is_found(self):
        # A tenth of the memory gets all the accesses, and most of its pages are never sampled.
        draw = random.Random(2)
        samples = [(i * 5 * MS, 50000 + draw.randrange(10000)) for i in range(4000)]
        self.forge([(0, 0), *samples, (20000 * MS, 99999)], period=10000)
        for policy in self.POLICIES:
            row = self.row(policy, "--footprint", "400000K", "--fast", "20%")
            self.assertGreater(row["fast_share"], 0.75, policy)

    def test_a_thinned_trace_gives_what_the_full_one_does(self):
        # A tenth of 4,000 pages gets 90% of 400,000 accesses in 10 s.
        heat = [81 if 2400 <= page < 2800 else 1 for page in range(4000)]
        pages = random.Random(3).choices(range(4000), heat, k=400000)
        rows = []
        for period in 1, 100:
            self.forge([(i * 25000, pages[i]) for i in range(0, len(pages), period)], period=period)
            rows.append([self.row(policy, "--footprint", "16000K", "--fast", "25%")
                         for policy in self.POLICIES])
        for policy, full, thinned in zip(self.POLICIES, *rows):
            self.assertAlmostEqual(thinned["fast_share"], full["fast_share"], delta=0.06, msg=policy)
            if "hint_faults" in full["findings"]:
                self.assertAlmostEqual(thinned["promotions"] / full["promotions"], 1, delta=0.4,
                                       msg=policy)

    def test_what_is_assumed_is_said(self):
        self.write([0, 1, 2, 3] * 100)
        for policy in self.POLICIES:
            self.assertIn("too short", self.said(policy))
            self.assertIn("has no period", self.said(policy))


if __name__ == "__main__":
    main()
