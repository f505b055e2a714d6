"""The choice of a source, --check and the self-test, on whatever machine this is."""
import os
import re
from pathlib import Path

from support import ANALYZE, RECORD, WORKLOADS, Case, main

SELF_TEST = Path(__file__).resolve().parents[2] / "scripts" / "self-test"
DEVICES = Path("/sys/bus/event_source/devices")
HAS_PMU = any((DEVICES / name).exists() for name in ("cpu", "cpu_core", "ibs_op"))
CPUINFO = Path("/proc/cpuinfo").read_text()
OWN_SOURCE, FOREIGN_SOURCE = ("ibs", "pebs") if "AuthenticAMD" in CPUINFO else ("pebs", "ibs")


class Sources(Case):
    def check(self):
        """Returns the report by subject, with a remedy under 'SUBJECT fix'."""
        report, subject = {}, None
        for line in self.call(RECORD, "--check").stdout.splitlines():
            subject = line[:15].strip() or f"{subject} fix"
            report[subject] = line[15:].removeprefix("fix: ")
        return report

    def need_no_pmu(self):
        if HAS_PMU:
            self.skipTest("this machine has a PMU")

    def refuses(self, *options, cause, remedy=""):
        self.refused(RECORD, *options, "--", "touch", "ran", status=125, cause=cause, remedy=remedy)
        self.assertEqual(list(self.dir.iterdir()), [])

    def test_check_agrees_with_proc_and_sys(self):
        report = self.check()
        paranoid = Path("/proc/sys/kernel/perf_event_paranoid").read_text().strip()
        self.assertIn(re.search(r"model name\s*: (.*)", CPUINFO)[1], report["CPU"])
        self.assertEqual(report["VM"], "yes" if " hypervisor" in CPUINFO else "no")
        self.assertEqual(report["PMU"] != "none", HAS_PMU)
        self.assertEqual(report["paranoid"].split(":")[0], paranoid)
        self.assertEqual(
            sorted(re.findall(r"(\d+) \(", report["nodes"])),
            sorted(node.name[4:] for node in Path("/sys/devices/system/node").glob("node[0-9]*")),
        )
        self.assertRegex(report["timer"], "^yes")
        self.assertRegex(report[FOREIGN_SOURCE], "^no: .* needs an")
        self.assertLessEqual({"locked memory", "cgroup", "counters"}, set(report))
        self.assertEqual(list(self.dir.iterdir()), [])

    def test_auto_takes_what_check_says(self):
        source = self.check()["auto"]
        self.assertIn(f"source: {source} (", self.record("true").stderr)
        self.assertEqual(self.analyze()["trace"]["source"], source)

    def test_without_a_pmu_auto_says_why_and_check_has_the_remedy(self):
        self.need_no_pmu()
        report = self.check()
        cause = report[OWN_SOURCE].removeprefix("no: ")
        self.assertIn("counters fix", report)
        self.refuses("--source", OWN_SOURCE, cause=cause, remedy=report[f"{OWN_SOURCE} fix"])
        self.assertIn(f"timer (task-clock), because {cause}", self.record("true").stderr)

    def test_options_that_need_a_pmu_never_fall_back(self):
        self.need_no_pmu()
        for option in ("--event=r20d1", "--min-latency=64", "--store-period=1000"):
            self.refuses(option, cause="need PEBS or IBS, but")

    def test_refusals(self):
        self.refuses("--source", FOREIGN_SOURCE, cause="needs an", remedy="--source auto")
        self.refuses("--source", "spe", cause="no source 'spe'", remedy="pebs, ibs or timer")
        self.refuses("--source", "timer", "--event", "r20d1", cause="timer takes no --event")
        self.refuses("--event=mem-loads", "--min-latency=64", cause="conflict", remedy="ldlat")
        self.refuses("--no-stores", "--store-period", "9", cause="conflict")
        self.refuses("--min-latency", "2", cause="--min-latency")
        self.refuses("--check", cause="takes no command")


class SelfTest(Case):
    def test_finds_the_hot_set_with_the_timer(self):
        self.assertIn("PASS: timer ranked", self.call(SELF_TEST, "timer").stdout)

    def test_fails_on_a_program_without_a_hot_set(self):
        for program in (RECORD, ANALYZE):
            (self.dir / program.name).symlink_to(program)
        uniform = self.dir / "workloads" / "hotcold"
        uniform.parent.mkdir()
        uniform.write_text(f'#!/bin/sh\nexec "{WORKLOADS}/hotcold" "$@" 0.1\n')
        uniform.chmod(0o755)
        environment = {**os.environ, "PACT_BUILD": str(self.dir)}
        done = self.call(SELF_TEST, "timer", status=1, env=environment)
        self.assertIn("FAIL: timer ranked", done.stdout)

    def test_skips_a_source_that_the_machine_lacks(self):
        self.assertIn("SKIP", self.call(SELF_TEST, FOREIGN_SOURCE, status=77).stdout)
        self.assertIn("usage", self.call(SELF_TEST, "spe", status=2).stderr)


if __name__ == "__main__":
    os.environ["PACT_BUILD"] = str(RECORD.parent)
    main()
