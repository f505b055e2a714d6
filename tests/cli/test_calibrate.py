"""--machine, --calibrate and --predict."""
import csv
import io
import json
import random
import re
import statistics

from support import ANALYZE, Case, main, shared_data

PLANTED = {
    "l3_stalls": 0.7,
    "l3_stalls_per_mlp": 1.3,
    "store_stalls_by_ghz": 0.2,
    "prefetch_stalls_by_latency": 0.01,
}


def planted_runs(count=40):
    """Runs in families of two, whose slowdown is exactly the planted model's."""
    draw = random.Random(1).uniform
    runs = []
    for i in range(count):
        ghz, seconds, mlp, latency = draw(2, 16), draw(10, 500), draw(1, 5), draw(80, 250)
        l3, l2, prefetch, stores = draw(0, 0.5), draw(0, 0.1), draw(0, 0.1), draw(0, 0.2)
        terms = (l3, l3 / mlp, stores * ghz, prefetch * latency)
        per_cycle = {
            "cycles": 1,
            "llc_misses": l3 / 100,
            "stalls_l3_miss": l3,
            "stalls_l2_miss": l3 + l2,
            "stalls_l1d_miss": l3 + l2 + prefetch,
            "bound_on_stores": stores,
            "oro_demand_rd": 0.6 * mlp,
            "oro_cycles_with_demand_rd": 0.6,
            "offcore_demand_rd": 0.6 * mlp / latency,
        }
        runs.append({
            "workload": f"{500 + i}.app{i // 2}_r" if i % 2 else f"app{i // 2}-large",
            "slowdown_time_pct": 100 * sum(k * term for k, term in zip(PLANTED.values(), terms)),
            "local_seconds": seconds,
            **{f"local_{name}": round(x * ghz * 1e9 * seconds) for name, x in per_cycle.items()},
        })
    return runs


def real_runs():
    with open(shared_data("slowdown/skx-local-vs-remote.csv"), newline="") as file:
        return list(csv.DictReader(file))


def only(runs, *columns):
    return [{column: run[column] for column in ("workload", *columns)} for run in runs]


def family(run):
    return re.match(r"(?:\d+\.)?([^_-]*)", run["workload"])[1]


def leaves(tree, path=""):
    if not isinstance(tree, dict):
        return {path: tree}
    return {k: v for key in tree for k, v in leaves(tree[key], f"{path}/{key}").items()}


class RunsCase(Case):
    def write(self, runs, **dialect):
        with open(self.dir / "runs.csv", "w", newline="") as file:
            writer = csv.DictWriter(file, runs[0].keys(), **dialect)
            writer.writeheader()
            writer.writerows(runs)
        return "runs.csv"

    def calibrate(self, runs, *options):
        self.printed = self.call(ANALYZE, "--calibrate", self.write(runs), "-o", "m.json", *options)
        return json.loads((self.dir / "m.json").read_text())["counter_model"]

    def predict(self, runs, *options):
        self.printed = self.call(ANALYZE, "--predict", self.write(runs), *options)
        header, *rows = csv.reader(io.StringIO(self.printed.stdout))
        self.assertEqual(header, ["workload", "predicted_slowdown_pct"])
        self.assertEqual([name for name, _ in rows], [run["workload"] for run in runs])
        return [float(value) for _, value in rows]

    def reported_machine(self, *options):
        (self.dir / "samples.csv").write_text("address\n0x1000\n0x2000\n")
        return self.analyze(*options, input="samples.csv")["machine"]


class Synthetic(RunsCase):
    def test_planted_coefficients_are_recovered_despite_outliers(self):
        runs = planted_runs()
        runs[3]["slowdown_time_pct"] += 300
        runs[8]["slowdown_time_pct"] -= 100
        fit = self.calibrate(runs)["term_sets"]["stalls"]
        for name, value in PLANTED.items():
            self.assertAlmostEqual(fit["coefficients"][name], value, 5)
        self.assertEqual((fit["runs"], fit["families"]), (40, 20))
        self.assertAlmostEqual(fit["mean_error"], (3 + 1) / 40, 2)
        self.assertAlmostEqual(fit["within_10_points"], 38 / 40)

    def test_predictions_scale_from_the_latencies_of_the_calibration(self):
        runs = planted_runs()
        (self.dir / "lab.json").write_text('{"fast_latency_ns": 100, "slow_latency_ns": 300}')
        self.calibrate(runs, "--machine", "lab.json")
        machine = json.loads((self.dir / "m.json").read_text())
        for slow_ns, scale in ((300, 1), (200, 0.5)):
            (self.dir / "m.json").write_text(json.dumps({**machine, "slow_latency_ns": slow_ns}))
            for run, value in zip(runs, self.predict(runs, "--machine", "m.json")):
                self.assertAlmostEqual(value, scale * run["slowdown_time_pct"], delta=0.006)
            self.assertEqual("not validated" in self.printed.stderr, scale != 1)

    def test_only_local_columns_reach_a_prediction(self):
        runs = planted_runs()
        local = only(runs, *(column for column in runs[0] if column.startswith("local_")))
        expected = self.predict(local)
        for junk in ("1", "999999999999", "n/a"):
            others = {column.replace("local", "remote"): junk for column in runs[0]}
            self.assertEqual(self.predict([{**others, **run} for run in local]), expected)

    def test_fewer_counters_give_a_fallback_that_says_so(self):
        runs = only(planted_runs(), "slowdown_time_pct", "local_cycles", "local_llc_misses")
        self.assertEqual(list(self.calibrate(runs)["term_sets"]), ["misses"])
        self.predict(runs, "--machine", "m.json")
        self.assertIn("rest on L3 misses per cycle alone", self.printed.stderr)

    def test_decimal_commas_are_read(self):
        runs = [{**run, "local_seconds": f"{run['local_seconds']:.3f}"} for run in planted_runs()]
        self.predict(runs)
        self.write([{**run, "local_seconds": run["local_seconds"].replace(".", ",")}
                    for run in runs], delimiter=";")
        self.assertEqual(self.call(ANALYZE, "--predict", "runs.csv").stdout, self.printed.stdout)

    def test_names_stay_text(self):
        self.write([{**planted_runs()[0], "workload": "=sum(1,2)"}])
        self.assertIn("\n\"'=sum(1,2)\",", self.call(ANALYZE, "--predict", "runs.csv").stdout)

    def test_bad_runs_are_refused_by_line(self):
        for column, value, cause in (
            ("local_cycles", "0", "is zero"),
            ("local_llc_misses", "-5", "is negative"),
            ("local_stalls_l3_miss", "<not counted>", "is not a number"),
            ("local_bound_on_stores", "9" * 16, "is more than local_cycles"),
            ("slowdown_time_pct", "", "is empty"),
        ):
            runs = planted_runs()
            runs[1][column] = value
            self.refused(ANALYZE, "--calibrate", self.write(runs), "-o", "m.json", status=1,
                         cause=f'line 3: {column} "{value}" {cause}')
        self.refused(ANALYZE, "--calibrate", self.write(planted_runs(8)), "-o", "m.json", status=1,
                     cause="fewer than 5 families")
        self.refused(ANALYZE, "--predict", self.write(only(runs, "local_cycles")), status=1,
                     cause="line 2", remedy="local_llc_misses")
        self.assertFalse((self.dir / "m.json").exists())

    def test_usage_errors(self):
        runs = self.write(planted_runs())
        (self.dir / "lab.json").write_text("{}")
        (self.dir / "bad.json").write_text("{\nslow_latency_ns: 1}")
        for cause, *words in (
            ("needs a file", "--calibrate", runs),
            ("overwrite", "--calibrate", runs, "-o", "./runs.csv"),
            ("overwrite", "--calibrate", runs, "--machine", "lab.json", "-o", "lab.json"),
            ("overwrite", runs, "--machine", "lab.json", "--schedule", "lab.json"),
            ("conflict", "--calibrate", runs, "--predict", runs),
            ("-o is for", "--predict", runs, "-o", "out.csv"),
            ("one table", "--predict", runs, "trace.zst"),
            ("optane", "--predict", runs, "--machine", "optane"),
            ("bad.json: line 2", "--predict", runs, "--machine", "bad.json"),
        ):
            self.refused(ANALYZE, *words, status=2, cause=cause)

    def test_the_reported_machine_is_a_machine_file(self):
        self.assertEqual(self.reported_machine()["slow_latency_ns"], 250)
        machine = self.reported_machine("--machine", "remote-numa")
        self.assertEqual(machine["slow_latency_ns"], 140)
        (self.dir / "copy.json").write_text(json.dumps(machine))
        self.assertEqual(self.reported_machine("--machine", "copy.json"), machine)


class Measured(RunsCase):
    def test_the_built_in_model_is_the_calibration(self):
        fitted = leaves(self.calibrate(real_runs()))
        built_in = leaves(self.reported_machine()["counter_model"])
        self.assertEqual(built_in.keys(), fitted.keys())
        for key, value in fitted.items():
            self.assertAlmostEqual(built_in[key], value, delta=1e-6 * value, msg=key)

    def held_out(self, runs):
        """Returns each run's prediction and error, in points, by a fit without its family."""
        results = []
        for name in set(map(family, runs)):
            self.calibrate([run for run in runs if family(run) != name])
            left_out = [run for run in runs if family(run) == name]
            results += [(value, abs(value - float(run["slowdown_time_pct"])))
                        for run, value in zip(left_out, self.predict(left_out, "--machine", "m.json"))]
        return results

    def check_validation(self, runs, term_set):
        results = self.held_out(runs)
        mean = statistics.mean(error for _, error in results)
        within = statistics.mean(error <= 10 for _, error in results)
        stored = self.calibrate(runs)["term_sets"][term_set]
        self.assertAlmostEqual(100 * stored["mean_error"], mean, delta=0.006)
        self.assertAlmostEqual(stored["within_10_points"], within)
        self.assertRegex(self.printed.stdout, rf"{term_set} .* {mean:.2f} +{100 * within:.1f}%")
        covered = [error <= stored["spread"] * (value + 10) + 0.02 for value, error in results]
        self.assertEqual(sum(covered), 63)  # 95% of 65 + 1, rounded up
        return mean, within

    def test_the_stored_error_is_that_of_leaving_families_out(self):
        mean, within = self.check_validation(real_runs(), "stalls")
        self.assertLessEqual(mean, 8)
        self.assertGreaterEqual(within, 0.75)

    def test_a_fallback_has_its_own_error(self):
        columns = ("cycles", "llc_misses", "oro_demand_rd", "oro_cycles_with_demand_rd")
        runs = only(real_runs(), "slowdown_time_pct", *(f"local_{name}" for name in columns))
        self.check_validation(runs, "misses_mlp")

    def test_soars_published_formula_is_scored_as_published(self):
        runs, errors = real_runs(), []
        for run in runs:
            count = {key[6:]: float(run[key]) for key in run if key.startswith("local_")}
            aol = count["oro_cycles_with_demand_rd"] / count["offcore_demand_rd"]
            value = 100 * count["stalls_l3_miss"] / count["cycles"] / (0.87 + 24.67 / aol)
            errors.append(abs(value - float(run["slowdown_time_pct"])))
        self.calibrate(runs)
        self.assertRegex(self.printed.stdout, rf"24\.67 .* {statistics.mean(errors):.2f} ")


if __name__ == "__main__":
    main()
