"""pact-replay on any machine: dry runs of hand-written schedules, and what it refuses."""
import json
import os
import shlex
import signal
import subprocess
from pathlib import Path

from replays import outcomes, schedule, scripted
from support import MIB, PAGE, REPLAY, Case, main

REGION = "region a size=12M"
NOW = "step wall=0"
TOUCH_ALL = "map 0 3072, touch 0 0 3072, settle 300"
SIMPLE = schedule(REGION, NOW, "fast a 1M 2M")


class ReplayCase(Case):
    def write(self, text):
        (self.dir / "plan").write_bytes(text if isinstance(text, bytes) else text.encode())

    def rehearse(self, text, command, *options, **keywords):
        self.write(text)
        self.done = self.call(
            REPLAY, "plan", "--dry-run", "--stats", "stats.json", *options, "--", *command, **keywords
        )
        return json.loads((self.dir / "stats.json").read_text())


class DryRun(ReplayCase):
    def test_reports_what_would_have_moved(self):
        stats = self.rehearse(
            schedule(REGION, NOW, "start a 0 1M", "fast a 4M 2M"), scripted(TOUCH_ALL)
        )
        self.assertEqual(outcomes(stats, "setup"), {"moved": 256})
        self.assertEqual(outcomes(stats, "promotions"), {"moved": 512})
        self.assertEqual(stats["moves"]["moved_bytes"], 3 * MIB)
        self.assertEqual((stats["dry_run"], stats["audit"], stats["fast_nodes"]), (True, None, None))
        self.assertIn("512 planned: 512 would have moved", self.done.stderr)
        self.assertNotIn("warning", self.done.stderr)

    def test_names_the_cause_of_each_failure(self):
        plan = schedule(
            REGION, "region gone size=44M",
            NOW, "fast a 0 4M", "fast gone 0 1M", "fast a 8M 8K", "slow a 8M 8K",
            "step wall=1h", "slow a 0 12K",
        )
        # Pages that were only read are the kernel's zero page, which is not the workload's.
        stats = self.rehearse(plan, scripted("map 0 3072, touch 0 0 600, read 0 600 99, settle 300"))
        self.assertEqual(
            outcomes(stats, "promotions"),
            {"moved": 600, "never_resident": 424, "unmatched_region": 256, "superseded": 2},
        )
        self.assertEqual(outcomes(stats, "demotions")["not_reached"], 3)
        self.assertEqual([region["match"] for region in stats["regions"]], ["exact", "none"])
        self.assertRegex(self.done.stderr, r"warning: 19\.9% .* not found.*anon, 44 MiB")

    def test_keeps_within_the_capacity(self):
        plan = schedule(REGION, NOW, "fast a 0 2M", "fast a 4M 1M", capacity="2M")
        stats = self.rehearse(plan, scripted(TOUCH_ALL))
        self.assertEqual(outcomes(stats), {"moved": 512, "over_capacity": 256})
        self.assertEqual(stats["peak_accounted_bytes"], 2 * MIB)

    def test_shared_pages_would_stay(self):
        plan = schedule(REGION, "step wall=0 cpu=400ms", "fast a 0 1M")
        script = "map 0 3072, touch 0 0 256, fork, touch 0 0 56, spin 450, settle 300"
        self.assertEqual(outcomes(self.rehearse(plan, scripted(script))), {"moved": 56, "shared": 200})

    def test_paces_by_cpu_time_unless_asked(self):
        plan = schedule(REGION, "step wall=0 cpu=1h", "fast a 0 1M")
        self.assertEqual(outcomes(self.rehearse(plan, scripted(TOUCH_ALL))), {"not_reached": 256})
        stats = self.rehearse(plan, scripted(TOUCH_ALL), "--pace", "wall")
        self.assertEqual(outcomes(stats), {"moved": 256})
        stats = self.rehearse(schedule(REGION, "step wall=1h cpu=0", "fast a 0 1M"), scripted(TOUCH_ALL))
        self.assertEqual((outcomes(stats), stats["steps"]["taken_by_cpu_time"]), ({"moved": 256}, 1))

    def test_tells_equal_regions_apart_by_order(self):
        plan = schedule("region second size=12M order=1", NOW, "fast second 0 1M")
        script = "map 0 3072, map 1 3072, touch 0 0 11, touch 1 0 70, settle 300"
        stats = self.rehearse(plan, scripted(script))
        self.assertEqual(outcomes(stats), {"moved": 70, "never_resident": 186})

    def test_finds_a_region_after_an_exec(self):
        plan = schedule("region a process=0+1 size=12M", "region b size=12M", NOW, "fast a 0 1M", "fast b 0 8K")
        stats = self.rehearse(plan, ["env", *scripted(TOUCH_ALL)])
        self.assertEqual(outcomes(stats), {"moved": 256, "unmatched_region": 2})

    def test_finds_a_region_in_a_child(self):
        plan = schedule("region a process=0.1+1 size=12M", NOW, "fast a 0 1M")
        child = shlex.join(map(str, scripted("map 0 3072, touch 0 0 256, spin 500")))
        stats = self.rehearse(plan, ["sh", "-c", f"/bin/true; {child}; exit"])
        self.assertEqual(outcomes(stats), {"moved": 256})

    def test_finds_the_stack_the_heap_and_shared_memory(self):
        plan = schedule(
            "region s kind=stack", "region h kind=heap size=1G", "region z kind=file file=/dev/zero size=12M",
            NOW, "fast s -4K 4K", "fast h 0 4K", "fast z 0 1M",
        )
        stats = self.rehearse(plan, scripted("share 0 3072, touch 0 0 256, settle 300"))
        self.assertEqual(outcomes(stats), {"moved": 258})

    def test_finds_a_file_whose_size_has_changed(self):
        data = self.dir.resolve() / "my data"
        data.write_bytes(bytes(100 * PAGE))
        name = str(data).replace(" ", "%20")
        plan = schedule(f"region f kind=file file={name} size=200K", NOW, "fast f 0 40K")
        with data.open() as stdin:
            stats = self.rehearse(plan, scripted("file 0 100, touch 0 0 10, settle 300"), stdin=stdin)
        self.assertEqual((outcomes(stats), stats["regions"][0]["match"]), ({"moved": 10}, "similar"))

    def test_huge_pages_are_off_only_for_small_pages(self):
        for page, enabled in (("4K", "0"), ("1M", "0"), ("2M", "1")):
            self.rehearse(schedule(page=page), ["grep", "THP_enabled", "/proc/self/status"])
            if enabled == "0" or "THP_enabled:\t1" in Path("/proc/self/status").read_text():
                self.assertEqual(self.done.stdout.split(), ["THP_enabled:", enabled])

    def test_reads_schedules_as_people_save_them(self):
        saved = {
            "crlf": SIMPLE.replace("\n", "\r\n").encode(),
            "bom": SIMPLE.encode("utf-8-sig"),
            "no final newline": SIMPLE.rstrip().encode(),
            "tabs and capitals": SIMPLE.replace(" ", "\t ").replace("fast", "FAST").encode(),
            "no-break spaces": SIMPLE.replace(" ", "\u00a0").encode(),
            "latin-1 comments": SIMPLE.replace("\n", " # caf\u00e9\n\n").encode("latin-1"),
            "title": f"Plan for Tuesday\n\n{SIMPLE}".encode(),
        }
        for name, text in saved.items():
            with self.subTest(name):
                stats = self.rehearse(text, ["true"])
                self.assertEqual(
                    (stats["promotions"]["planned"], stats["regions"][0]["size"]), (512, 12 * MIB)
                )


class PassThrough(ReplayCase):
    def test_status_stdin_and_stdout(self):
        self.rehearse(SIMPLE, ["sh", "-c", "tr a-z A-Z; exit 7"], input="quiet\n", status=7)
        self.assertEqual(self.done.stdout, "QUIET\n")

    def test_a_signal_gives_128_more(self):
        stats = self.rehearse(SIMPLE, ["sh", "-c", "kill -KILL $$"], status=137)
        self.assertEqual(sum(outcomes(stats).values()), 512)

    def test_does_not_wait_for_the_reader_of_its_own_report(self):
        self.write(SIMPLE)
        line = shlex.join([str(REPLAY), "plan", "--dry-run", "--", "true"])
        self.assertIn("512 planned", self.call("bash", "-c", f"exec {line} 2> >(cat)").stdout)

    def test_commands_that_cannot_run(self):
        self.write(SIMPLE)
        start = (REPLAY, "plan", "--dry-run", "--stats", "stats.json", "--")
        self.refused(*start, "./missing", status=127, cause="missing", remedy="check the name")
        self.refused(*start, "./plan", status=126, cause="plan", remedy="chmod")
        self.assertEqual(os.listdir(self.dir), ["plan"])

    def test_the_workload_outlives_the_replayer(self):
        self.write(SIMPLE)
        command = [REPLAY, "plan", "--dry-run", "--stats", "stats.json", "--", "sh", "-c", "echo up; cat"]
        pipes = {name: subprocess.PIPE for name in ("stdin", "stdout", "stderr")}
        for sent, status, files in ((signal.SIGKILL, -9, {"plan"}), (signal.SIGTERM, 143, {"plan", "stats.json"})):
            with subprocess.Popen(command, cwd=self.dir, text=True, **pipes) as replayer:
                self.assertEqual(replayer.stdout.readline(), "up\n")
                replayer.send_signal(sent)
                self.assertEqual(replayer.wait(), status)
                self.assertEqual(replayer.communicate("still here")[0], "still here")
            self.assertEqual(set(os.listdir(self.dir)), files)


class Refusals(ReplayCase):
    def refuses(self, *arguments, cause, remedy):
        self.refused(REPLAY, *arguments, "--", "echo", "ran", status=125, cause=cause, remedy=remedy)

    def test_one_node_needs_a_dry_run(self):
        nodes = Path("/sys/devices/system/node/has_memory")
        if nodes.exists() and not nodes.read_text().strip().isdigit():
            self.skipTest("this machine has several nodes")
        self.write(SIMPLE)
        self.refuses("plan", cause="one NUMA node", remedy="--dry-run")

    def test_bad_command_lines(self):
        self.write(SIMPLE)
        self.refuses(cause="no schedule", remedy="pact-replay plan --")
        self.refuses("plan", "--pace", "sun", cause="'sun'", remedy="cpu or wall")
        self.refuses("plan", "--fats", cause="--fats", remedy="--help")
        self.refuses("plan", "--stats", "./plan", cause="overwrite the schedule", remedy="another")
        self.refuses("plan", "--dry-run", "--stats", "no/stats", cause="no/stats", remedy="folder")
        self.refused(REPLAY, "plan", status=125, cause="no command")
        self.refused(REPLAY, "plan", "./bench", status=125, cause="./bench", remedy="put --")

    def test_bad_schedules(self):
        self.refuses("absent", cause="absent", remedy="pact-analyze")
        for text, cause, remedy in (
            ("", "not a schedule", "pact-analyze"),
            (Path(REPLAY).read_bytes(), "not a schedule", "pact-analyze"),
            (SIMPLE.encode("utf-16"), "UTF-8", "pact-analyze"),
            (SIMPLE.replace("\n", "\r"), "carriage return", "line ends"),
            (SIMPLE.removesuffix("end\n"), "cut short", "copy it again"),
            (SIMPLE.replace("schedule 1", "schedule 2"), "version 2", "newer"),
            (SIMPLE.replace("fast a", "fast b"), "line 6: region 'b'", "declare"),
            (SIMPLE.replace("size=12M", "kind=absolute"), "bare addresses", "pact-record"),
            (schedule(REGION, NOW, "fast a 0 4T", "fast a 4T 4T", capacity="8T"), "too many", "--page-size"),
        ):
            with self.subTest(cause):
                self.write(text)
                self.refuses("plan", "--dry-run", cause=cause, remedy=remedy)

    def test_unwritable_statistics_fail_the_run(self):
        self.write(SIMPLE)
        command = (REPLAY, "plan", "--dry-run", "--stats", "/dev/full", "--", "true")
        self.refused(*command, status=125, cause="No space", remedy="make room")


if __name__ == "__main__":
    main()
