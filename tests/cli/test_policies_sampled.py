"""The policies that learn from PEBS samples, on traces worked by hand from their rules.

The first pages that a trace names start fast. Unless a test says otherwise, the trace has the
policy's own period, so that each of its samples counts once.
"""
from lab import BASE, MS, Lab
from support import MIB, PAGE, main


class Sampled(Lab):
    policy, period, page_size = None, None, PAGE

    def play(self, script, period=None, counters=()):
        """`script` is {milliseconds: "0 1*3 2w"}: a load of page 0, three of 1, a store to 2."""
        samples = []
        for start, text in script.items():
            words = [word for name, _, count in (item.partition("*") for item in text.split())
                     for word in [name] * int(count or 1)]
            samples += [(start * MS + 100 * i, int(word.rstrip("w")), *["store"] * ("w" in word))
                        for i, word in enumerate(words, 1)]
        self.forge(samples, counters, period or self.period, self.page_size)

    def options(self, capacity, settings, *more):
        return "--policy", self.policy + settings, "--fast", capacity * self.page_size, *more

    def swaps(self, capacity, settings="", *more):
        """Returns {milliseconds: (pages demoted, pages promoted)}."""
        steps = {int(time): tuple(sorted(page for verb, *pages in lines if verb == wanted
                                         for page in pages) for wanted in ("slow", "fast"))
                 for time, lines in self.moves(*self.options(capacity, settings, *more))}
        return {time: moves for time, moves in steps.items() if any(moves)}

    def row(self, capacity, settings="", *more):
        return self.simulate(*self.options(capacity, settings, *more))["policies"][0]

    def notes(self, capacity, settings="", *more):
        return "\n".join(self.row(capacity, settings, *more)["notes"])


class Pact(Sampled):
    """With k=1 and an MLP of 1, a sample scores the period: 400."""

    policy, period = "pact", 400

    def test_bins_follow_the_quartiles(self):
        # The top of three bins starts at two widths: 1,000 at first.
        #  20 ms  2 reaches 1,200 and replaces 1, the least recently used. The reservoir is 400 400
        #         800 1200, so the width is 2 * 800 / cbrt(2 pages) = 1,270, doubled as 2 waits.
        #  40 ms  3 reaches 2,000. 2 is fast, so not sampled. The quartiles are 800 and 1,600:
        #         1,270 again, not doubled, and the top bin starts at 2,540.
        #  60 ms  3 has 2,400.
        #  80 ms  3 has 2,800, and replaces 2. The quartiles are 800 and 2,000.
        self.play({0: "0 1 0 2*3 3", 20: "3*4 2*9", 40: "3", 60: "0 3", 80: "0"})
        settings = ":k=1:bins=3:width=500"
        self.assertEqual(self.swaps(2, settings), {20: ([1], [2]), 80: ([2], [3])})
        findings = self.row(2, settings)["findings"]
        self.assertAlmostEqual(findings["bin_width"], 4 * 1200 / 2 ** (1 / 3))
        self.assertEqual(findings["own_samples"], 10)
        self.assertIn("no MLP, so 1 is assumed", self.notes(2, settings))

    def test_a_score_saturates(self):
        # 771 * 400 = 308,400 is cut to 262,143.
        self.play({0: "0 1", 20: "0"})
        self.assertEqual(self.swaps(1, ":bins=2:width=262143"), {20: ([0], [1])})
        self.assertEqual(self.swaps(1, ":bins=2:width=262144"), {})

    def test_overlapping_misses_count_for_less(self):
        # Pages 2 and 3 get three samples each: 1,200 at an MLP of 1, but 150 at an MLP of 8.
        def play(first, second):
            counters = [(n * 100 * MS, {"cpu_ns": n * 100 * MS, "cycles": n * 2e8,
                                        "oro_cycles_with_demand_rd": n * 1e8,
                                        "oro_demand_rd": mlps * 1e8})
                        for n, mlps in enumerate((0, first, first + second))]
            self.play({0: "0 1 2*3", 100: "3*3", 150: "1"}, counters=counters)

        settings = ":k=1:bins=2:width=1000"
        play(1, 8)
        self.assertEqual(self.swaps(2, settings), {20: ([0], [2])})
        play(8, 1)
        self.assertEqual(self.swaps(2, settings), {120: ([0], [3])})
        self.assertNotIn("MLP", self.notes(2, settings))
        self.assertEqual(self.swaps(2, settings + ":max-mlp=1"), {20: ([0], [2]), 120: ([1], [3])})

    def test_cooling_and_eager_demotion(self):
        # Page 2 has 800 when the check at 5 s halves it, so it needs two more samples, not one.
        self.play({0: "0 1 2*2", 5000: "2", 5020: "2", 5040: "2"})
        settings = ":k=1:bins=2:width=1000:cooling=0.5"
        self.assertEqual(self.swaps(2, settings + ":cool-after=2"), {5040: ([0], [2])})
        self.assertEqual(self.swaps(2, settings + ":cool-after=3"), {5020: ([0], [2])})
        self.assertEqual(self.swaps(2, settings + ":eager=1"), {5020: ([0, 1], [2])})

    def test_the_reservoir_is_uniform_and_seeded(self):
        # One page's scores are 400, 800 ... 400 * 100,000, whose quartiles lie half the range
        # apart. Those of 1,000 drawn from them do so with a standard error of 3%.
        self.play({0: "0 1*1000", 20: "0"}, period=100 * self.period)
        widths = [self.row(1, ":k=1:width=1e15:reservoir=1000", "--seed", seed)["findings"]
                  ["bin_width"] for seed in range(10)]
        self.assertAlmostEqual(sum(widths) / 10 / (2 * 400 * 50000), 1, delta=0.03)
        self.assertGreater(len(set(widths)), 5)


class Tierce(Sampled):
    policy, period = "tierce", 100

    def test_admission_by_percentile(self):
        # Ten slow pages: 5 has three samples, 7 has two and the rest one. The bar is the tenth
        # score, 3 samples, which 7 reaches in the second window and 8 does not.
        # At the 80th percentile it is the ninth, 2 samples, in both windows.
        self.play({0: "0 1 2 3 4 5*3 6 7*2 8 9 10 11", 20: "8 7", 40: "7"})
        self.assertEqual(self.swaps(2), {20: ([0], [5]), 40: ([1], [7])})
        self.assertEqual(self.swaps(2, ":percentile=80"), {20: ([0, 1], [5, 7]), 40: ([5], [8])})

    def test_each_workload_has_its_bar_and_its_turn(self):
        # The first process's bar is 3 samples, which 2 and 3 reach and 4 does not; the second's
        # is 1. Two pages fit: in turns of 32 they are 2 and 3, in turns of one 2 and 5.
        samples = [(0, 1, page) for page in (0, 1, 2, 2, 2, 3, 3, 3, 4, 4)]
        samples += [(MS, 2, 5), (21 * MS, 2, 5)]
        (self.dir / "in").write_text("time_ns,pid,address\n" + "".join(
            f"{time},{pid},{BASE + page * PAGE}\n" for time, pid, page in samples))
        self.assertEqual(self.swaps(2), {20: ([0, 1], [2, 3])})
        self.assertEqual(self.swaps(2, ":turn=1"), {20: ([0, 1], [2, 5])})


class Hemem(Sampled):
    policy, period, page_size = "hemem", 5003, 2 * MIB

    def test_thresholds_and_cooling(self):
        # 10 ms  0 is hot with 8 loads, and 3 with 4 stores; 3 replaces 1. 2 has 7 loads.
        # 20 ms  2 is hot, but no fast page is cold.
        # 30 ms  0 has reached 19, and all halve: 0 has 9, 2 has 4, and 3 has 2 stores.
        # 40 ms  2 has 7.
        # 50 ms  2 has 8, and replaces 3.
        self.play({0: "0*8 1 2*7 3 3w*4", 10: "2", 20: "0*11", 30: "2*3", 40: "2", 50: "0"})
        self.assertEqual(self.swaps(2), {10: ([1], [3]), 50: ([3], [2])})
        self.assertEqual(self.swaps(2, ":cool-above=20"), {10: ([1], [3])})

    def test_the_budget_counts_both_moves_of_a_swap(self):
        self.play({0: "0 1 3*8 2*8", 20: "2"})
        self.assertEqual(self.swaps(2), {10: ([0, 1], [2, 3])})
        self.assertEqual(self.swaps(2, ":budget=2"), {10: ([0], [3]), 20: ([1], [2])})

    def test_the_sweep_takes_its_time(self):
        # 2's nineteenth load cools 0 and 1 to 4. A sweep of one page a window finds them in turn.
        self.play({0: "0*8 1*8 2*19 3*8", 20: "2"})
        self.assertEqual(self.swaps(2), {10: ([0, 1], [2, 3])})
        self.assertEqual(self.swaps(2, ":sweep=1"), {10: ([0], [2]), 20: ([1], [3])})

    def test_thresholds_are_rescaled(self):
        # At four times the period two samples are hot; at a quarter of it, 32.
        self.play({0: "0 1", 10: "1", 20: "0"}, period=4 * 5003)
        self.assertEqual(self.swaps(1), {20: ([0], [1])})
        self.assertIn("counts as 4 of its own", self.notes(1))
        self.play({0: "0*4 1*31", 10: "1", 20: "0"}, period=1)
        self.assertEqual(self.swaps(1, ":period=4"), {20: ([0], [1])})
        self.assertIn("never acted", self.notes(1))
        self.assertIn("no stores", self.notes(1))


class Memtis(Sampled):
    """A page starts at 4. Bin 1 holds 1 and 2; bin 2, 3 to 6; bin 3, 7 to 14; bin 4, 15 to 30."""

    policy, period, page_size = "memtis", 199, 2 * MIB

    def test_histogram_cooling_and_warm_pages(self):
        #  500 ms  Hotness 5 7 5 15 8. Bins 3 and 4 fill the tier, so 3 and 4 replace 0 and 2.
        # 1000 ms  9 7 5 31 8 has been halved to 4 3 2 15 4: no slow page is hot.
        # 1500 ms  4 3 7 30 4. Bin 2 does not fit; 2 is hot and replaces 1.
        # If two hot pages of three are too few, 1 and 4 are warm: they stay until a window has
        # found nothing else to demote.
        self.play({0: "0 1*3 2 3*11 4*4", 500: "0*4 3*16", 1000: "3*15 2*5", 2000: "3"})
        settings = ":adapt-after=20:cool-after=40"
        first = {500: ([0, 2], [3, 4])}
        self.assertEqual(self.swaps(3, settings), {**first, 1500: ([1], [2])})
        self.assertEqual(self.swaps(3, settings + ":warm-below=1"), {**first, 2000: ([1], [2])})

    def test_the_threshold_falls_by_one_after_a_cooling(self):
        # Two pages at 7 do not fit, so the threshold is 4. They cool from 8 to 4 and reach 6.
        for script, hot_bin in (("0*3 1*3 0 1 0 1 0", 4), ("0*3 1*3 0 1 0 1 0 1", 3)):
            self.play({0: script})
            findings = self.row(1, ":adapt-after=6:cool-after=8")["findings"]
            self.assertEqual((findings["hot_bin"], findings["coolings"]), (hot_bin, 1))

    def test_the_reserve_stays_free(self):
        # Before it adapts every sampled page is hot. Of 20 pages, 5% is one.
        self.play({0: " ".join(map(str, range(30))), 500: "0"})
        self.assertEqual(self.swaps(20, "", "--initial", "slow"), {500: ([], list(range(19)))})
        self.assertIn("never set its threshold", self.notes(20))
        self.assertIn("scaled down", self.notes(20))


class Colloid(Sampled):
    """With smoothing=1 a window sees only its own traffic. Idle tiers take 90 and 250 ns."""

    policy, period, page_size = "colloid", 5003, 2 * MIB

    def test_the_pair_that_best_fills_the_shift(self):
        # The fast tier has 4 of 20 samples, so bisection aims at 0.6: a shift of 8 samples.
        # Of the differences 9, 7, 5 and 3 it takes 7. The proportional rule shifts
        # 0.2 * 0.8 * 160 / (90 * 0.8 + 250 * 0.2) = 0.21, or 4 samples, and takes 3.
        self.play({0: "0 1*3 2*6 3*10", 10: "0"})
        self.assertEqual(self.swaps(2, ":smoothing=1"), {10: ([1], [3])})
        self.assertEqual(self.swaps(2, ":smoothing=1:shift=proportional"), {10: ([1], [2])})
        self.assertIn("only packed hot pages", self.notes(2))

    def test_counts_cool(self):
        # The second window shifts half of the counts. Cooled they are 0, 9 and 12, and only
        # 12 - 9 is within 10.5. Uncooled they are 1, 19 and 12, and 12 - 1 is within 16.
        self.play({0: "0 1*19", 10: "2*12", 20: "0"})
        self.assertEqual(self.swaps(2, ":smoothing=1"), {20: ([1], [2])})
        self.assertEqual(self.swaps(2, ":smoothing=1:cool-above=36"), {20: ([0], [2])})

    def test_a_saturated_fast_tier_sheds_a_hot_page(self):
        # Ten samples of 3 million in 10 ms are 192 GB/s, past the peak of 176: 291 ns, which is
        # 14% above the slow tier. Bisection aims at half, 5 samples, and page 1 has 4.
        script = {0: "0*6 1*4 2w", 10: "0"}
        self.play(script, period=3000000)
        settings = ":smoothing=1:period=3000000"
        self.assertEqual(self.swaps(2, settings), {10: ([1], [])})
        self.assertEqual(self.swaps(2, settings + ":tolerance=0.15"), {})
        self.play(script, period=1000000)
        self.assertEqual(self.swaps(2, ":smoothing=1:period=1000000"), {})


class Arms(Sampled):
    """A swap costs 2 * 630 us. It pays if score gained * age * 5003 * 160 ns is 1.5 times that,
    so the gain times the age must be 2.36."""

    policy, period, page_size = "arms", 10007, 2 * MIB

    def test_age_and_benefit(self):
        # Page 2 scores 1.94, 2.79 and 3.24, and page 1 scores 0.65, 0.28 and 0.15. At an age of
        # 2 the benefit is 5.0, and at 3 it is 9.3; a margin of 4 asks for 6.3.
        self.play({0: "0*4 1 2*3", 500: "0*4 2*3", 1000: "0*4 2*3", 1500: "0"})
        self.assertEqual(self.swaps(2), {1000: ([1], [2])})
        self.assertEqual(self.swaps(2, ":margin=4"), {1500: ([1], [2])})

    def test_a_falling_score_is_not_eligible(self):
        # Page 2 scores 1.94, 1.49 and 2.68.
        self.play({0: "0*4 1 2*3", 500: "0*4 2", 1000: "0*4 2*3", 1500: "0"})
        self.assertEqual(self.swaps(2, ":margin=0"), {1500: ([1], [2])})

    def test_a_victims_history_protects_it(self):
        # Page 1 is on top from its first window, but its long average goes 3.8, 7.3, 10.4 while
        # that of page 0 goes 11.4, 10.4, 9.4.
        self.play({500 * i: "0*10" if i < 10 else "1*20" for i in range(14)})
        self.assertEqual(self.swaps(1), {6500: ([0], [1])})

    def test_a_rise_in_bandwidth_is_detected(self):
        # After a step of B the sum goes 0.70, 1.25 ... 2.98, 3.11 B, and six deviations go
        # 2.41, 3.07 ... 3.20, 3.04 B: they cross in the ninth second. B must exceed 0.3 GiB/s.
        for seconds, period, changes in ((8, 10**7, 0), (9, 10**7, 1), (9, 4 * 10**6, 0)):
            self.play({1000 * i: "0" for i in range(seconds + 1)}, period=period)
            row = self.row(1, ":margin=1000000", "--initial", "slow")
            self.assertEqual(row["findings"]["changes_detected"], changes)

    def test_a_short_input_is_noted(self):
        self.play({0: "0 1*9", 900: "1"})
        self.assertIn("never acted", self.notes(1))


class Hybridtier(Sampled):
    """With momentum-span=1, momentum is the count in the batch and is gone before the scan."""

    policy, period = "hybridtier", 100
    tight = ":batch=10:demote-at=0:demote-to=1"

    def test_momentum_or_frequency_promotes(self):
        # 0 has a momentum of 3 at once, and 1 a frequency of 5 in the third batch; unless
        # frequencies halve after ten samples, one for each page of the tier.
        self.play({1: "0*3 1*2", 2: "1*2 2*2 3", 3: "1 3*2 4*2"})
        settings, slow = ":batch=5:momentum-span=1", ("--initial", "slow")
        self.assertEqual(self.swaps(10, settings, *slow), {1: ([], [0]), 3: ([], [1])})
        self.assertEqual(self.swaps(10, settings + ":frequency-span=1", *slow), {1: ([], [0])})
        self.assertIn("never acted", self.notes(10))

    def test_a_second_chance_lasts_a_minute(self):
        # The first batch finds no room for 3. Its scan spares the frequent 0 and demotes 1.
        # The second promotes 3; then 0 goes, if a minute has passed without a sample, or else 2.
        for time, batch, victim in ((61000, "3*10", 0), (59000, "3*10", 2), (61000, "0 3*9", 2)):
            self.play({1: "0*5 1 2 3*3", time: batch})
            self.assertEqual(self.swaps(3, self.tight + ":momentum-span=1"),
                             {1: ([1], []), time: ([victim], [3])})

    def test_it_pauses_until_the_hit_ratio_falls(self):
        # 1 ms  Momentum halves to 0 2 0 1, and the scan demotes 0.
        # 2 ms  3 is promoted. Momentum is 0 1 4 1, so the scan finds nothing.
        # 3 ms  Nor does the next, and it pauses. From 2 min on it watches five minutes.
        script = {1: "0 1*5 2 3*3", 2: "3*2 2*8", 3: "3*10", 430000: "3*10"}
        settings = self.tight + ":momentum-span=10"
        for minutes, batches in (("33333", 3), ("33300", 4)):
            self.play({**script, **{150000 + 60000 * i: page for i, page in enumerate(minutes)}})
            self.assertEqual(self.row(3, settings)["findings"]["batches"], batches)
        self.play(script)
        self.assertEqual(self.swaps(3, settings), {1: ([0], []), 2: ([], [3])})
        self.assertIn("paused", self.notes(3, settings))
        self.assertEqual(self.row(3, settings + ":pause=off")["findings"]["batches"], 4)

    def test_a_plateau_lowers_the_threshold(self):
        # It looks at batches 519, 539 and 559, and finds one hot page for a tier of ten.
        for batches, expected in ((518, (5, 0)), (519, (4, 0)), (539, (3, 0)), (559, (3, 1))):
            self.play({0: f"0*{batches}"})
            findings = self.row(10, ":batch=1")["findings"]
            self.assertEqual((findings["hot_frequency"], findings["pauses"]), expected)


if __name__ == "__main__":
    main()
