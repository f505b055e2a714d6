"""pact-replay on any machine: dry runs of hand-written schedules, and what it refuses."""
import json
import os
import re
import shlex
import signal
import subprocess
import time
from pathlib import Path

from replays import ReplayCase, outcomes, schedule, scripted
from support import ANALYZE, MIB, PAGE, REPLAY, WORKLOADS, main

REGION = "region a size=12M"
NOW = "step wall=0"
TOUCH_ALL = "map 0 3072, touch 0 0 3072, settle 300"
SIMPLE = schedule(REGION, NOW, "fast a 1M 2M")


def await_turns(replayer, count):
    """Waits until it has gone to sleep that often with its signals taken over, however busy the machine."""
    first = None
    while replayer.poll() is None:
        status = dict(re.findall(r"(\w+):\t(\w+)", Path(f"/proc/{replayer.pid}/status").read_text()))
        turns = int(status["voluntary_ctxt_switches"])
        if first is None and int(status["SigBlk"], 16) >> (signal.SIGINT - 1) & 1:
            first = turns
        if first is not None and turns >= first + count:
            return
        time.sleep(0.05)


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
        self.assertEqual((outcomes(stats), stats["steps"]["taken_by_wall_time"]), ({"moved": 256}, 0))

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

    def test_follows_a_region_through_mremap(self):
        plan = schedule(REGION, NOW, "fast a 0 1M", "fast a 20M 1M")
        script = "map 0 3072, touch 0 0 256, settle 300, grow 0 8192, touch 0 5120 100, settle 600"
        self.assertEqual(outcomes(self.rehearse(plan, scripted(script))), {"moved": 356, "never_resident": 156})

    def test_reports_the_matched_share_of_the_weight(self):
        plan = schedule("region a size=13M weight=0.6", "region b size=44M weight=0.2", NOW, "fast a 0 1M")
        stats = self.rehearse(plan, scripted(TOUCH_ALL))
        self.assertAlmostEqual(stats["matched_weight"], 0.75)
        self.assertIn("1 of 2 matched (1 to a similar one); 75.0% of the weight", self.done.stderr)

    def test_a_step_waits_for_a_late_anchor(self):
        # By CPU time alone, the step would come at 610 ms and find the pages untouched.
        plan = schedule(REGION, "touched a 396K cpu=600ms", "step wall=0 cpu=610ms", "slow a 0 400K")
        stats = self.rehearse(plan, scripted("map 0 3072, spin 900, touch 0 0 100, spin 1100, settle 300"))
        self.assertEqual((outcomes(stats), stats["steps"]["anchors_used"]), ({"already_there": 100}, 1))

    def test_a_recorded_schedule_has_weights_and_anchors(self):
        command = (WORKLOADS / "hotcold", 64, 0.5)
        self.record(*command)
        self.call(ANALYZE, "trace.zst", "--policy", "topk", "--fast", "20%", "--schedule", "made")
        stats = self.rehearse((self.dir / "made").read_text(), command)
        (table,) = (region for region in stats["regions"] if region["bytes"] == 64 * MIB)
        self.assertEqual(table["match"], "exact")
        self.assertGreater(table["weight"], 0.5)
        self.assertGreater(stats["steps"]["anchors_used"], 0)

    def test_workers_and_phases_account_for_the_moves(self):
        plan = schedule(REGION, "step wall=0 cpu=300ms", "fast a 0 12M")
        stats = self.rehearse(plan, scripted("map 0 3072, touch 0 0 3072, spin 350, settle 300"), "--workers", 3)
        pages = [worker["pages"] for worker in stats["workers"]]
        self.assertEqual((len(pages), sum(pages)), (3, 3072))
        self.assertEqual({name: phase["count"] for name, phase in stats["phases"].items()},
                         {"wait": 1, "resolve": 1, "demote": 0, "promote": 1, "verify": 1})

    def test_the_bandwidth_is_never_exceeded(self):
        stats = self.rehearse(schedule(REGION, NOW, "fast a 0 12M"), scripted(TOUCH_ALL), "--bandwidth", "1M")
        self.assertTrue(0 < stats["moves"]["moved_bytes"] <= (stats["duration_s"] + 0.02) * MIB, stats["moves"])

    def test_warns_when_the_moves_cannot_keep_up(self):
        # The step needs 12 s, so it is under way from the tenth of the run where it begins.
        plan = schedule("predicted-fast-share 0.5", REGION, "step wall=0 cpu=100ms", "fast a 0 12M")
        stats = self.rehearse(plan, scripted("map 0 3072, touch 0 0 3072, spin 1000"), "--bandwidth", "1M")
        self.assertTrue(0.2 < stats["steps"]["behind_share"] < 0.95, stats["steps"])
        self.assertRegex(self.done.stderr, "warning: .* ahead of a step's moves")

    def test_warns_of_a_wrong_pace_with_the_speed_that_fits(self):
        def warning(recorded, *options):
            stats = self.rehearse(schedule(f"recorded-cpu {recorded}s", REGION, NOW, f"step wall=0 cpu={recorded}s"),
                                  scripted("spin 600, settle 50"), *options)
            found = re.search(r"the steps came too (\w+):.*--speed (\S+)", self.done.stderr)
            if found:
                self.assertAlmostEqual(float(found[2]) * stats["workload_cpu_s"] / recorded, 1, delta=0.01)
            return found and found[1]

        self.assertEqual([warning(recorded) for recorded in (0.2, 0.6, 2.4)], ["early", None, "late"])
        self.assertEqual([warning(2.4, "--speed", 4), warning(2.4, "--pace", "wall")], [None, None])

    def test_a_run_that_was_cut_short_says_nothing_of_the_pace(self):
        text = schedule("recorded-cpu 1h", REGION, NOW, "step wall=0 cpu=1h")
        for script, status in ("exit 0", 0), ("exit 1", 1), ("kill $PPID; sleep 2", 128 + signal.SIGTERM):
            self.rehearse(text, ("sh", "-c", script), "--force", status=status)
            self.assertEqual("the steps came too" in self.done.stderr, status == 0, script)

    def test_applies_to_a_running_process_from_where_it_has_got_to(self):
        script = "place 0 3072 0, touch 0 0 3072, spin 300, pid, hold"
        self.write(schedule(REGION, "step wall=1h cpu=200ms", "fast a 0 1M", "step wall=1h cpu=1h", "fast a 1M 8K"))
        with subprocess.Popen(scripted(script), stdin=subprocess.PIPE, stdout=subprocess.PIPE) as running:
            pid = int(running.stdout.readline())
            command = [REPLAY, "plan", "--pid", str(pid), "--dry-run", "--stats", "stats.json"]
            with subprocess.Popen(command, cwd=self.dir, stderr=subprocess.DEVNULL) as replayer:
                await_turns(replayer, 40)
                replayer.send_signal(signal.SIGINT)
            self.assertEqual(replayer.returncode, 0)
            running.communicate(b"\n")
        stats = json.loads((self.dir / "stats.json").read_text())
        self.assertEqual((outcomes(stats), running.returncode), ({"moved": 256, "not_reached": 2}, 0))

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
                    (stats["promotions"]["planned"], stats["regions"][0]["bytes"]), (512, 12 * MIB)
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

    def test_options_that_conflict(self):
        self.write(SIMPLE)
        self.refuses("plan", "--pid", 1, cause="conflict", remedy="only one")
        self.refuses("plan", "--restore", cause="only for --pid", remedy="leave it out")
        self.refuses("plan", "--speed", "0", cause="'0'", remedy="0.5")
        self.refuses("plan", "--record", "plan", cause="overwrite", remedy="another")
        self.refuses("plan", "--dry-run", "--record", "t", cause="dry run", remedy="only one")
        self.refuses("plan", "--dry-run", "--pace", "instructions", cause="no instruction counts", remedy="cpu")

    def test_another_programs_schedule_needs_force(self):
        for line, cause, remedy in (("program sort", "'sort', not 'echo'", "--force"),
                                    ("origin attach", "middle of a run", "--pid")):
            self.write(schedule(line))
            self.refuses("plan", "--dry-run", cause=cause, remedy=remedy)
            self.rehearse(schedule(line), ["echo", "ran"], "--force")
            self.assertEqual(self.done.stdout, "ran\n")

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


if __name__ == "__main__":
    main()
