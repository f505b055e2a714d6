"""--start and --end against inputs that were cut beforehand; --verbose."""
import json
import random
import re
import shutil
import unittest

from lab import BASE, MS, Lab, counters, memory_bound
from support import ANALYZE, BUILD, MIB, PAGE, RECORD, main

HEADER = {
    "source": "pebs", "columns": [0, 1, 3, 6, 13], "tsc": {"hz": 10**9, "start": 0},
    "streams": [{"event": "a", "unit": "loads", "threshold": 0, "role": "access"},
                {"event": "b", "unit": "faults", "threshold": 0, "role": "first-touch"}],
}


def sample(ms, page, is_touch=False):
    return f"{ms * MS} {BASE + page * PAGE} 0 1 1 0 1 0 0 0 0 0 0 {int(is_touch)}"


def scan(ms, nr_pages, pid=1):
    return json.dumps({"kind": "scan", "time": ms * MS, "pid": pid, "tid": pid,
                       "mappings": [[BASE, MIB, 3, False, 0, 0, ""]],
                       "resident": [BASE // PAGE, nr_pages, 0]})


def loss(ms, count):
    return json.dumps({"kind": "loss", "time": ms * MS, "pid": 1, "tid": 1, "stream": 0,
                       "count": count})


def end(ms, **values):
    return json.dumps({"kind": "end", "time": ms * MS, "values": values})


class Ranges(Lab):
    def forge_lines(self, *lines):
        self.call(BUILD / "tools/forge", "in", input="\n".join([json.dumps(HEADER), *lines]) + "\n")

    def test_a_range_gives_what_a_cut_file_gives(self):
        draw = random.Random(1)
        rows = [f"{10**9 + i * 20000},{BASE + int(draw.paretovariate(0.3) + i / 99) % 999 * PAGE}\n"
                for i in range(140000)]  # three chunks of a trace
        (self.dir / "all.csv").write_text("time_ns,address\n" + "".join(rows))
        self.call(RECORD, "--from", "all.csv")
        for options, part in ((["--start", "1.2s", "--end", "1.4s"], rows[60000:70000]),
                              (["--start", "2.7s"], rows[135000:]), (["--end", "1ms"], rows[:50])):
            (self.dir / "cut.csv").write_text("time_ns,address\n" + "".join(part))
            policies = "--policy", "lru,topk,static"
            expected = self.analyze(*policies, input="cut.csv")
            for name in "all.csv", "trace.zst":
                with self.subTest(name, options=options):
                    report = self.analyze(*policies, *options, input=name)
                    self.assertEqual(report["trace"]["samples"], len(part))
                    for key in "hotness", "policies":
                        self.assertEqual(report[key], expected[key])
                    dumped = self.dump("samples", *options, input=name)
                    self.assertEqual([f"{row['time_ns']},{int(row['address'], 16)}\n"
                                      for row in dumped], part)

    def test_earlier_touches_place_the_pages_and_earlier_peaks_do_not_count(self):
        self.forge_lines(*(sample(1 + i, page, True) for i, page in enumerate((3, 2, 1, 0))),
                         scan(10, 4), scan(20, 200), sample(21, 0), loss(22, 50), scan(30, 4),
                         sample(101, 3), sample(102, 2), loss(103, 7), sample(104, 3),
                         sample(105, 0), sample(200, 0), scan(210, 100), end(220))
        report = self.simulate("--policy", "first-touch", "--start", "100ms", "--end", "200ms")
        self.assertEqual([report["trace"][key] for key in
                          ("samples", "lost", "footprint_bytes", "start_s", "duration_s")],
                         [4, 7, 4 * PAGE, 0.1, 0.005])
        self.assertEqual(report["policies"][0]["fast_share"], 0.75)

    def test_memory_that_was_freed_earlier_counts_in_no_size(self):
        self.forge_lines(scan(10, 200), scan(30, 4), sample(100, 3), sample(102, 2),
                         scan(200, 100, pid=2))
        hotness = self.simulate("--depth", "--start", "100ms")["hotness"]
        self.assertEqual(hotness["memory_bytes"], 104 * PAGE)
        self.assertEqual([(band["bytes"], sum(row["bytes"] for row in band["rows"]))
                          for band in hotness["heat_map"]["bands"]],
                         [(4 * PAGE, 4 * PAGE), (100 * PAGE, 100 * PAGE)])
        for size in (hotness["working_set"]["slices"][0]["touched_bytes"],
                     hotness["breakdown"]["processes"][0]["peak_touched_bytes"],
                     hotness["breakdown"]["mappings"][0]["peak_touched_bytes"]):
            self.assertEqual(size, 4 * PAGE)
        instant = self.simulate("--start", "100ms", "--end", "101ms")
        self.assertEqual(instant["trace"]["footprint_bytes"], 4 * PAGE)

    def test_a_site_has_the_size_that_it_reached_in_the_range(self):
        def seen(ms, kind, **values):
            return json.dumps({"kind": kind, "time": ms * MS, "pid": 1, "tid": 1, **values})

        def allocate(ms, size):
            return seen(ms, "allocate", address=BASE, size=size, caller=PAGE + 16, site="a+0x10")

        self.forge_lines(seen(0, "snapshot", values={}),
                         seen(1, "map", mapping=[PAGE, PAGE, 5, False, 0, 1, "/bin/a"]),
                         allocate(10, MIB), seen(20, "free", address=BASE, size=0),
                         allocate(30, 2 * PAGE), sample(100, 1))
        for options, size in ([], MIB), (["--start", "15ms"], MIB), (["--start", "50ms"], 2 * PAGE):
            self.assertEqual(self.simulate(*options)["objects"]["sites"][0]["bytes"], size)

    def test_pages_touched_after_the_last_scan_of_a_range_count(self):
        self.forge_lines(scan(10, 4), *(sample(20, page, True) for page in range(4, 5000)),
                         sample(30, 0), end(100, largest_rss_bytes=100 * MIB, throttles=3))
        report = self.simulate("--end", "50ms")
        self.assertEqual(report["trace"]["footprint_bytes"], 5000 * PAGE)
        self.assertIn("scans confirm only 16 KiB", str(report["warnings"]))
        self.assertIn("paused sampling 3 times", str(report["warnings"]))

    def test_the_peak_of_the_whole_run_is_not_blamed_on_a_range(self):
        self.forge_lines(scan(10, 4), sample(30, 0), end(100, largest_rss_bytes=100 * MIB))
        self.assertIn("saw a peak", str(self.simulate()["warnings"]))
        self.assertNotIn("peak", str(self.simulate("--start", "20ms")["warnings"]))

    def test_mappings_are_dumped_with_their_own_times(self):
        self.forge_lines(scan(10, 4), sample(30, 0))
        self.assertEqual(self.dump("mappings", "--start", "20ms", input="in")[0]["born_ns"],
                         str(10 * MS))

    @unittest.skipUnless(shutil.which("gnuplot"), "no gnuplot")
    def test_figures_and_the_page_tell_where_the_range_starts(self):
        self.write([i % 7 for i in range(300)])
        self.call(ANALYZE, "in", "--start", "100ms", "--fast", "50%", "--plot", "plots",
                  "--format", "svg", "--report", "page.html")
        self.assertIn("Time since 100 ms (ms)", (self.dir / "plots/heat-map.gp").read_text())
        self.assertTrue("100 ms into the run" in (self.dir / "page.html").read_text())

    def test_a_steady_run_slows_alike_wherever_a_range_cuts_the_readings(self):
        self.forge([(i * MS, i % 2) for i in range(1000)], period=5000,
                   counters=counters(1, lambda _: memory_bound(5e6, 4)))

        def slowdown(*options):
            report = self.simulate("--policy", "lru", "--fast", "4K", "--initial", "slow", *options)
            return report["policies"][0]["slowdown"]

        whole = slowdown()  # every sample misses and costs two moves, but for the first
        for start, stop in (299, 401), (310, 390), (200, 299), (0, 50), (950, 2000):
            with self.subTest(start=start, end=stop):
                self.assertAlmostEqual(slowdown("--start", f"{start}ms", "--end", f"{stop}ms"), whole,
                                       delta=0.01 * whole)

    def test_slowdown_rests_on_the_counters_of_the_range(self):
        def slowdown(seconds, mlp, *options):
            self.forge([(i * 10 * MS, 0) for i in range(100 * seconds)], period=50000,
                       counters=counters(seconds, lambda s: memory_bound(5e6, mlp(s))))
            return self.simulate("--policy", "first-touch", "--fast", 0, *options)["policies"][0]["slowdown"]

        def two_phases(second):
            return 8 if second < 5 else 1

        overlapped, alone = slowdown(5, lambda _: 8), slowdown(5, lambda _: 1)
        self.assertGreater(alone, 2 * overlapped)
        self.assertAlmostEqual(slowdown(10, two_phases, "--start", "5s"), alone, places=6)
        self.assertAlmostEqual(slowdown(10, two_phases, "--end", "5s"), overlapped, delta=0.03 * overlapped)

    def test_refusals(self):
        self.write(range(10))
        (self.dir / "untimed").write_text("address\n4096\n")
        self.call(RECORD, "--from", "in")
        (self.dir / "cut").write_bytes((self.dir / "trace.zst").read_bytes()[:100])
        for words, status, cause in (("in --start 5ms --end 5ms", 2, "not after"),
                                     ("in --start 1ms --schedule plan", 2, "must begin"),
                                     ("in --start 1h", 1, "no sample lies"),
                                     ("cut --end 1s", 1, "no sample lies"),
                                     ("untimed --end 1s", 1, "no times")):
            with self.subTest(words):
                self.refused(ANALYZE, *words.split(), status=status, cause=cause)


class Verbose(Lab):
    def test_phases_and_workers_go_to_stderr(self):
        self.write([i % 7 for i in range(100)])
        command = ANALYZE, "in", "--policy", "lru,topk,first-touch", "--threads", 2
        quiet, verbose = self.call(*command), self.call(*command, "--verbose")
        self.assertEqual(quiet.stdout, verbose.stdout)
        self.assertNotIn("survey", quiet.stderr)
        self.assertRegex(verbose.stderr, r"\nsurvey +1 +\d+\.\d+ +\d+\.\d+\nsimulate +1 ")
        tasks = re.findall(r"^[01] +(\d+) ", verbose.stderr, re.MULTILINE)
        self.assertEqual((len(tasks), sum(map(int, tasks))), (2, 4))  # hotness is the fourth


if __name__ == "__main__":
    main()
