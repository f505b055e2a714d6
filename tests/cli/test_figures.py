"""--plot: the figures' numbers, scripts, fonts and layout, the LaTeX tables, and the sketch."""
import itertools
import json
import math
import os
import pty
import re
import shutil
import subprocess
import unittest
import zlib
from xml.etree import ElementTree

from drawing import HOSTILE, MS, Drawing
from support import ANALYZE, MIB, PAGE, main, shared_data

FIGURES = {"heat-map", "hotness", "hotness-cdf", "fast-share", "slowdown", "moves", "working-set",
           "latency", "policies", "policies-slowdown"}


def needs(program):
    return unittest.skipUnless(shutil.which(program), f"no {program}")


class Numbers(Drawing):
    def test_the_report_has_what_the_trace_was_made_with(self):
        self.forge(nr_snapshots=1000)
        report = self.analyze("--depth", input="in")
        heat_map = report["hotness"]["heat_map"]
        near, far = heat_map["bands"]
        self.assertEqual((near["bytes"], far["bytes"]), (32 * PAGE, 256 * PAGE))
        self.assertAlmostEqual(far["share"], 0.25)
        for band in (near, far):
            self.assertEqual(sum(row["bytes"] for row in band["rows"]), band["bytes"])
            self.assertAlmostEqual(sum(sum(row["shares"]) for row in band["rows"]), band["share"])
        middle = 1500 * MS // heat_map["column_length"]
        low, high = near["rows"][0]["shares"], near["rows"][-1]["shares"]
        self.assertTrue(all(low[:middle]) and not any(low[middle + 1:]))
        self.assertTrue(all(high[middle + 1:-1]) and not any(high[:middle]))

        self.assertEqual([(it["source"], it["histogram"]["count"], it["histogram"]["max"])
                          for it in report["hotness"]["latency_by_source"]],
                         [("L3", 1000, 40), ("local DRAM", 1000, 200), ("remote DRAM", 1000, 600)])
        readings = report["memory_stat"]["readings"]
        self.assertEqual(len(readings), 250)
        self.assertEqual(readings[1], {"time_ns": 21 * MS, "anon_bytes": 90 * MIB,
                                       "file_bytes": 3 * MIB})

    def test_moves_fall_where_the_hot_set_changes(self):
        self.forge()
        row = self.analyze("--depth", "--fast", "64K", "--policy", "lru", input="in")["policies"][0]
        self.assertEqual([sum(row["moves"][key]) for key in ("promotions", "demotions")],
                         [row["promotions"], row["demotions"]])
        moves = self.analyze("--depth", "--fast", "64K", "--policy", "topk:pool=1",
                             input="in")["policies"][0]["moves"]["promotions"]
        self.assertGreater(sum(moves[25:35]), sum(moves[15:25]) + 8)

    def test_nothing_is_gathered_or_swept_unless_something_shows_it(self):
        self.forge()
        report = self.analyze(input="in")
        self.assertEqual(len(report["policies"]), 2)
        self.assertNotIn("heat_map", report["hotness"])
        self.assertNotIn("moves", report["policies"][0])

    def test_the_sweep_changes_neither_the_text_nor_the_schedule(self):
        self.forge()
        plain = self.call(ANALYZE, "in", "--schedule", "a").stdout
        self.assertEqual(self.call(ANALYZE, "in", "--schedule", "b", "--plot", "figs").stdout, plain)
        self.assertEqual((self.dir / "a").read_text(), (self.dir / "b").read_text())

    def test_plotted_numbers_are_those_of_json(self):
        self.forge()
        report = self.analyze("--plot", "figs", "--format", "svg", input="in")
        hotness = report["hotness"]
        self.assertEqual({path.stem for path in (self.dir / "figs").glob("*.svg")}, FIGURES)
        series = [[row for row in report["policies"] if row["policy"] == name]
                  for name in ("topk", "first-touch")]
        self.assertEqual(len(series[0]), 8)
        for name, key in (("fast-share", "fast_share"), ("slowdown", "slowdown")):
            self.assertEqual(self.blocks(name)[:2],
                             [sorted([row["fast_bytes"], row[key], *row[key + "_ci"]] for row in rows)
                              for rows in series])
        self.assertEqual(self.blocks("slowdown")[2], [[0, 0.05], [series[0][-1]["fast_bytes"], 0.05]])
        self.assertEqual(self.blocks("hotness"),
                         [[[p["memory_share"], p["held_out"], p["bound"]] for p in hotness["curve"]],
                          [[s["bytes"], s["share"]] for s in hotness["hot_sets"]]])
        steps, marks = self.blocks("hotness-cdf")
        self.assertEqual([row[:3] for row in steps], hotness["histograms"]["samples_per_page"]["buckets"])
        self.assertEqual([row[0] for row in marks], list(hotness["percentiles"].values()))
        self.assertEqual([row[4:] for row in self.blocks("heat-map")[0]],
                         [[share, row["bytes"]] for band in hotness["heat_map"]["bands"]
                          for row in band["rows"] for share in row["shares"] if share])
        self.assertEqual([row[1] for row in self.blocks("moves")[0]],
                         [0, *itertools.accumulate(series[0][0]["moves"]["promotions"])])
        self.assertEqual([[row[:3] for row in block] for block in self.blocks("latency")],
                         [it["histogram"]["buckets"] for it in hotness["latency_by_source"]])
        *_, sampled, anon, _ = self.blocks("working-set")
        self.assertEqual([row[2] for row in sampled],
                         [it["sampled_bytes"] for it in hotness["working_set"]["slices"]])
        self.assertEqual([row[1:] for row in anon],
                         [[it["time_ns"], it["anon_bytes"]] for it in report["memory_stat"]["readings"]])

    def test_bars_end_in_the_geometric_mean(self):
        self.forge("a")
        self.forge("b", nr_samples=300)
        text = self.call(ANALYZE, "a", "b", "--json", "--fast", "25%", "--plot", "figs").stdout
        rows = [json.loads(line)["policies"][0] for line in text.splitlines()]
        *bars, mean = self.blocks("policies")[0]
        self.assertEqual([bar[1:] for bar in bars], [[r["fast_share"], *r["fast_share_ci"]] for r in rows])
        self.assertAlmostEqual(mean[1], math.sqrt(bars[0][1] * bars[1][1]))
        self.assertAlmostEqual(1 + self.blocks("policies-slowdown")[0][2][1],
                               math.sqrt(math.prod(1 + row["slowdown"] for row in rows)))

    def test_a_replay_is_drawn_against_its_prediction(self):
        self.forge(replay={"fast_nodes": [0], "policy": "topk", "capacity_bytes": MIB,
                           "predicted_fast_share": 0.8})
        replay = self.analyze("--plot", "figs", "--fast", "25%", input="in")["replay"]
        self.assertEqual(self.blocks("replay"), [[[0.8, 0.75, *replay["measured_fast_share_ci"],
                                                   replay["rescaled_fast_share"]]]])
        self.assertTrue((self.dir / "figs/replay.pdf").exists())


class Files(Drawing):
    def test_each_script_redraws_its_figure_alone_and_names_stay_text(self):
        self.forge(name=HOSTILE)
        label = "`touch ran`_'%s\"<b>\\"
        self.call(ANALYZE, "in", "--plot", "figs", "--format", "svg", "--policy", f"topk:label={label}")
        for name in FIGURES:
            alone = self.dir / name
            alone.mkdir()
            for extension in ("gp", "dat"):
                shutil.copy(self.dir / "figs" / f"{name}.{extension}", alone)
            self.assertEqual(self.call("gnuplot", f"{name}.gp", cwd=alone).stderr, "")
            self.assertEqual((alone / f"{name}.svg").read_text(),
                             (self.dir / "figs" / f"{name}.svg").read_text())
        for name in ("fast-share", "moves", "policies"):
            self.assertIn(label, "".join(ElementTree.parse(self.dir / name / f"{name}.svg").getroot().itertext()))
        self.assertEqual(list(self.dir.rglob("ran")), [])

    def test_a_policy_keeps_its_style(self):
        self.forge()
        styles = []
        for policies in ("topk,lru", "lru,first-touch,topk,topk:decay=0"):
            self.call(ANALYZE, "in", "--plot", "figs", "--policy", policies, "--fast", "25%",
                      env={"PATH": "/none"}, status=1)
            script = (self.dir / "figs/policies.gp").read_text()
            styles.append(json.loads(re.search(r"array styles\S+ = (.*)", script)[1]))
        self.assertEqual(styles[0], [styles[1][2], styles[1][0]])
        self.assertEqual(len(set(styles[1])), 4)

    def test_what_the_input_lacks_is_skipped_with_the_reason(self):
        (self.dir / "in").write_text("address\n" + "".join(f"{4096 * i}\n" for i in range(1, 11)))
        done = self.call(ANALYZE, "in", "--plot", "figs", "--format", "png", "--fast", "100%")
        reasons = dict(re.findall(r"figure (\S+) is skipped: (.*)", done.stderr))
        for name, reason in (("latency", "PEBS"), ("slowdown", "unknown"), ("moves", "no policy"),
                             ("fast-share", "--fast"), ("replay", "--record")):
            self.assertIn(reason, reasons[name])
        self.assertEqual({path.stem for path in (self.dir / "figs").glob("*.png")},
                         FIGURES - set(reasons))

    def test_without_gnuplot_all_else_is_written(self):
        self.forge()
        done = self.call(ANALYZE, "in", "--plot", "figs", "--report", "r.html",
                         env={"PATH": "/none"}, status=1)
        self.assertIn("apt install gnuplot", done.stderr)
        for extension in ("gp", "dat"):
            self.assertEqual({path.stem for path in (self.dir / "figs").glob(f"*.{extension}")}, FIGURES)
        self.assertTrue((self.dir / "figs/policies.tex").exists())
        self.assertIn("cannot run gnuplot", (self.dir / "r.html").read_text())

    def test_an_input_is_never_overwritten(self):
        self.forge("hotness.dat")
        before = (self.dir / "hotness.dat").read_bytes()
        self.assertIn("would overwrite", self.call(ANALYZE, "hotness.dat", "--plot", ".", status=1).stderr)
        self.refused(ANALYZE, "hotness.dat", "--report", "./hotness.dat", status=2, cause="overwrite")
        self.assertEqual((self.dir / "hotness.dat").read_bytes(), before)

    @needs("pdflatex")
    @needs("pdffonts")
    def test_tables_and_figures_compile(self):
        self.forge("a", name=HOSTILE + "<|>é漢")
        self.forge("b")
        self.call(ANALYZE, "a", "b", "--plot", "figs", "--target-slowdown", "5", "--fast", "25%",
                  "--policy", "topk:label=[x]\\input{none}%,lru:label=*_--")
        tables = sorted(path.name for path in (self.dir / "figs").glob("*.tex"))
        self.assertLessEqual({"workloads.tex", "policies-1.tex", "target-2.tex"}, set(tables))
        (self.dir / "paper.tex").write_text(
            r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}\pdfpagewidth=30in"
            + "".join(rf"\input{{figs/{name}}}\par" for name in tables)
            + r"\includegraphics{figs/policies}\end{document}")
        self.call("pdflatex", "-halt-on-error", "-no-shell-escape", "paper.tex")
        self.assertNotIn("Type 3", self.call("pdffonts", "paper.pdf").stdout)
        text = self.call("pdftotext", "paper.pdf", "-").stdout
        for words in ("[x]\\input{none}%", "<script>alert(1)</script>", "5% @x", "[U+6F22]"):
            self.assertIn(words, text)


@needs("pdffonts")
class Layout(Drawing):
    def check(self, inches):
        """Checks each PDF's width and fonts, and that no word overlaps another or the edge."""
        paths = list((self.dir / "figs").glob("*.pdf"))
        self.assertGreater(len(paths), 4)
        for path in paths:
            with self.subTest(path.name):
                for font in self.call("pdffonts", path).stdout.splitlines()[2:]:
                    self.assertNotIn("Type 3", font)
                    self.assertEqual(font.split()[-5], "yes")
                content = zlib.decompress(re.search(rb"stream\n(.*)", path.read_bytes(), re.S)[1])
                sizes = [math.hypot(float(a), float(b))
                         for a, b in re.findall(rb"(\S+) (\S+) \S+ \S+ \S+ \S+ Tm", content)]
                self.assertGreaterEqual(round(min(sizes), 2), 7)
                page = ElementTree.fromstring(self.call("pdftotext", "-bbox", path, "-").stdout).find(".//{*}page")
                width, height = float(page.get("width")), float(page.get("height"))
                self.assertAlmostEqual(width, 72 * inches, delta=1)
                self.assertLess(height, 72 * 9)
                words = [(word.text, *(float(word.get(key)) for key in ("xMin", "yMin", "xMax", "yMax")))
                         for word in page]
                for word in words:
                    self.assertTrue(min(word[1:3]) >= 0 and word[3] <= width and word[4] <= height, word)
                for a, b in itertools.combinations(words, 2):
                    self.assertFalse(min(a[3], b[3]) - max(a[1], b[1]) > 0.1 and
                                     min(a[4], b[4]) - max(a[2], b[2]) > 1.5, (a, b))

    def test_two_policies_in_either_width(self):
        self.forge()
        for width, inches in (("single", 3.33), ("double", 7)):
            self.call(ANALYZE, "in", "--plot", "figs", "--width", width)
            self.check(inches)

    def test_all_policies(self):
        self.forge("a")
        self.forge("b", nr_samples=10)
        self.call(ANALYZE, "a", "b", "--plot", "figs", "--policy", "all")
        self.check(3.33)

    def test_real_pebs(self):
        self.call(ANALYZE, shared_data("perf-mem/pebs-weight-struct.data"),
                  shared_data("traces/parsec-facesim.csv"), "--plot", "figs")
        self.check(3.33)


class Sketch(Drawing):
    def on_terminal(self, **env):
        ours, theirs = pty.openpty()
        process = subprocess.Popen([ANALYZE, "in"], cwd=self.dir, stdout=theirs,
                                   stderr=subprocess.DEVNULL, env={"TERM": "xterm-256color", **env})
        os.close(theirs)
        text = b""
        try:
            while more := os.read(ours, 1 << 16):
                text += more
        except OSError:  # how a terminal ends
            pass
        os.close(ours)
        self.assertEqual(process.wait(), 0)
        return text.decode()

    def test_colour_only_on_a_terminal_that_wants_it(self):
        self.forge()
        self.assertIn("\033[48;5;", self.on_terminal())
        for text in (self.on_terminal(NO_COLOR="1"), self.on_terminal(TERM="dumb"),
                     self.call(ANALYZE, "in", "--depth").stdout):
            self.assertNotIn("\033", text)
            lines = [line.split("|")[1] for line in text.splitlines() if line.count("|") == 3]
            self.assertEqual(len(lines), 8)
            self.assertRegex(lines[-1], r"^[#@]{15}.. {15}$")
        self.assertNotIn("|", self.call(ANALYZE, "in").stdout)


if __name__ == "__main__":
    main()
