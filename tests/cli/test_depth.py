"""pact-analyze --depth on samples whose truth is known."""
import json
import random
from collections import Counter, OrderedDict

from support import ANALYZE, MIB, PAGE, WORKLOADS, Case, main

BASE = 0x7F0000000000
FRAME = 512


class Depth(Case):
    def setUp(self):
        super().setUp()
        self.random = random.Random(1)

    def depth(self, pages, *options, timed=True, **columns):
        """Returns the hotness of these samples: one a microsecond, if timed."""
        columns["address"] = [BASE + page * PAGE for page in pages]
        if timed:
            columns["time_ns"] = range(0, 1000 * len(pages), 1000)
        rows = [columns, *zip(*columns.values())]
        (self.dir / "in.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
        return self.analyze("--depth", *options, input="in.csv")["hotness"]

    def uniform(self, count, size, first=0):
        return [first + self.random.randrange(size) for _ in range(count)]

    def hot_and_cold(self, count, size, first_hot):
        """A tenth of the pages gets 90%."""
        hot = self.uniform(count, size // 10, first_hot)
        return [page if self.random.random() < 0.9 else self.random.randrange(size) for page in hot]

    def check_histogram(self, histogram, values):
        values = sorted(values)
        self.assertEqual(histogram["count"], len(values))
        self.assertEqual((histogram["min"], histogram["max"]), (values[0], values[-1]))
        for key, rank in (("p50", 500), ("p90", 900), ("p99", 990), ("p99_9", 999)):
            exact = values[(len(values) * rank - 1) // 1000]
            self.assertAlmostEqual(
                histogram["percentiles"][key], exact, delta=exact * histogram["relative_error"]
            )
        self.assertEqual(
            {high.bit_length(): count for _, high, count in histogram["powers_of_two"]},
            Counter(value.bit_length() for value in values),
        )

    def test_histograms_agree_with_sorting(self):
        pages = [int(self.random.paretovariate(0.5)) % 5000 for _ in range(10000)]
        latencies = [int(self.random.lognormvariate(6, 1)) * (i % 5 > 0) for i in range(10000)]
        last, gaps = {}, []
        for i, page in enumerate(pages):
            if page in last:
                gaps.append(i - last[page])
            last[page] = i
        found = self.depth(pages, latency=latencies)["histograms"]
        self.check_histogram(found["samples_per_page"], Counter(pages).values())
        self.check_histogram(found["latency_cycles"], filter(None, latencies))
        self.check_histogram(found["reuse_time"], (1000 * gap for gap in gaps))

        bare = self.depth(pages, timed=False)
        self.assertEqual(bare["time_unit"], "samples")
        self.assertIsNone(bare["histograms"]["latency_cycles"])
        self.check_histogram(bare["histograms"]["reuse_time"], gaps)

    def test_the_curve_is_that_of_lru(self):
        pages = self.hot_and_cold(4000, 300, 100)
        periods = [self.random.randrange(1, 50) for _ in pages]
        curve = self.depth(pages, period=periods)["lru_curve"]
        self.assertEqual(curve["points"][-1]["bytes"], len(set(pages)) * PAGE)
        self.assertFalse(curve["thin"])
        for point in curve["points"]:
            cache, missed = OrderedDict(), []
            for page, period in zip(pages, periods):
                if not cache.pop(page, False):
                    missed.append(period)
                cache[page] = True
                if len(cache) * PAGE > point["bytes"]:
                    cache.popitem(last=False)
            self.assertAlmostEqual(point["miss_ratio"], len(missed) / len(pages))
            self.assertAlmostEqual(point["miss_share"], sum(missed) / sum(periods))

    def test_the_working_set_is_estimated_or_called_thin(self):
        phases = [self.uniform(5000, size) for size in (100, 2500, 200000, 1000)]
        slices = self.depth(sum(phases, []))["working_set"]["slices"]
        self.assertEqual([it["thin"] for it in slices], [False, False, True, False])
        for found, pages, size in zip(slices, phases, (100, 2500, None, 1000)):
            self.assertEqual(found["sampled_bytes"], len(set(pages)) * PAGE)
            self.assertIsNone(found["resident_bytes"])
            if size:
                self.assertAlmostEqual(found["estimated_bytes"] / PAGE, size, delta=0.04 * size)
            else:
                self.assertIsNone(found["estimated_bytes"])

    def test_a_change_of_phase_shows_as_churn_where_it_happens(self):
        pages = self.hot_and_cold(20000, 20000, 0) + self.hot_and_cold(20000, 20000, 10000)
        churn = [it["churn"] for it in self.depth(pages)["working_set"]["slices"]]
        self.assertIsNone(churn[0])
        self.assertGreater(churn[4], 0.95)
        self.assertLess(max(churn[1:4] + churn[5:]), 0.1)

    def test_a_thin_stationary_trace_shows_no_churn(self):
        pages = self.hot_and_cold(50000, 262144, 0)
        first, second = set(pages[:5000]), set(pages[5000:10000])
        self.assertLess(len(first & second) / len(first), 0.2)
        found = self.depth(pages)["working_set"]
        self.assertLess(found["churn"], 0.05)
        self.assertEqual(found["churn_ci"][0], 0)

    def test_churn_is_unknown_where_pages_hardly_recur(self):
        found = self.depth(self.uniform(5000, 262144))
        self.assertIsNone(found["working_set"]["churn"])
        self.assertIsNone(found["working_set"]["churn_ci"])
        self.assertTrue(found["lru_curve"]["thin"])

    def test_sparse_and_dense_huge_pages_are_told_apart_on_few_samples(self):
        def plant(frames, samples, stride):
            size = FRAME // stride
            return [f * FRAME + p * stride for f in frames for p in self.uniform(samples, size)]

        # 300 samples touch under half of a dense frame's pages.
        sparse, dense = plant(range(10), 300, 64), plant(range(10, 30), 300, 1)
        thin = plant([40], 20, 1)
        for pages, fraction, error in ((sparse, 1 / 64, 0.001), (dense, 1, 0.1)):
            self.random.shuffle(pages)
            found = self.depth(pages)["huge_pages"]
            self.assertAlmostEqual(found["hot_fraction"], fraction, delta=error)
        pages = sparse + dense + thin
        self.random.shuffle(pages)
        found = self.depth(pages)["huge_pages"]
        self.assertEqual((found["sampled"], found["judged"]), (31, 30))
        self.assertAlmostEqual(found["judged_share"], 9000 / 9020)
        self.assertEqual([it["count"] for it in found["bins"]], [10, 0, 0, 0, 0, 20])
        self.assertIsNone(self.depth(thin)["huge_pages"]["hot_fraction"])
        self.assertIsNone(self.depth(pages, "--page-size", "2M")["huge_pages"])

    def test_bursts_do_not_make_a_dense_huge_page_sparse(self):
        pages = [page for page in self.uniform(400, FRAME) for _ in range(20)]
        self.assertGreater(self.depth(pages)["huge_pages"]["hot_fraction"], 0.75)

    def test_processes_of_an_import_have_shares_but_no_residency(self):
        columns = {"pid": [7, 7, 7, 9], "period": [1, 1, 2, 12]}
        found = self.depth([0, 0, 1, 0], "--footprint", "1M", **columns)
        keys = ("pid", "samples", "share", "peak_resident_bytes", "weight_per_byte")
        self.assertEqual(
            [[it[key] for key in keys] for it in found["breakdown"]["processes"]],
            [[9, 1, 0.75, None, None], [7, 3, 0.25, None, None]],
        )
        self.assertEqual(found["breakdown"]["mappings"], [])

    def test_a_recording_gives_residency_by_slice_process_and_mapping(self):
        layout = json.loads(self.record(WORKLOADS / "hotcold", 32, 0.5).stdout)
        report = self.analyze("--depth")
        found, footprint = report["hotness"], report["trace"]["footprint_bytes"]
        mapping, process = (found["breakdown"][key][0] for key in ("mappings", "processes"))
        self.assertAlmostEqual(mapping["peak_resident_bytes"], layout["bytes"], delta=MIB // 4)
        self.assertAlmostEqual(process["peak_resident_bytes"], footprint, delta=MIB)
        rows = self.dump("mappings")
        weight = max(float(row["weight"]) for row in rows if row["start"] == mapping["start"])
        self.assertAlmostEqual(mapping["weight_per_byte"] * layout["bytes"] / weight, 1, delta=0.02)
        slices = found["working_set"]["slices"]
        self.assertAlmostEqual(max(it["resident_bytes"] for it in slices), footprint, delta=MIB)
        text = self.call(ANALYZE, "trace.zst", "--depth").stdout
        self.assertRegex(text, r"By mapping\n.*\n.* 32(\.\d)? MiB")

    def test_memory_that_was_only_read_is_touched_but_not_resident(self):
        self.record(WORKLOADS / "footprint", "zero-pages")
        report = self.analyze("--depth")
        mappings = report["hotness"]["breakdown"]["mappings"]
        resident = sum(it["peak_resident_bytes"] or 0 for it in mappings)
        self.assertAlmostEqual(resident, report["trace"]["footprint_bytes"], delta=4 * MIB)
        self.assertGreater(sum(it["peak_touched_bytes"] for it in mappings), resident)

    def test_depth_only_adds(self):
        deep = self.depth(self.uniform(2000, 50))
        plain = self.analyze(input="in.csv")["hotness"]
        self.assertEqual({key: deep[key] for key in plain}, plain)
        self.assertNotIn("histograms", plain)
        self.assertNotIn("Working set", self.call(ANALYZE, "in.csv").stdout)
        self.assertIn("Working set", self.call(ANALYZE, "in.csv", "--depth").stdout)
        self.refused(ANALYZE, "in.csv", "--depth", "--csv", status=2, cause="--depth")

    def test_without_usable_samples_nothing_is_known(self):
        (self.dir / "in.csv").write_text("address\n0\n")
        found = self.analyze("--depth", input="in.csv")["hotness"]
        self.assertIsNone(found["lru_curve"])
        self.assertIsNone(found["working_set"]["churn"])
        self.assertIsNone(found["huge_pages"]["judged_share"])


if __name__ == "__main__":
    main()
