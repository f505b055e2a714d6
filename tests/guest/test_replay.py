"""pact-replay against a real kernel. The workload, or numa_maps, witnesses where pages are."""
import json
import unittest

import hardships
import placement
from guest import Job, boot, shell
from replays import outcomes, schedule, scripted
from support import MIB, PAGE, REPLAY, WORKLOADS, main

REGION = "region a size=12M"
NOW = "step wall=0"
# Far more CPU time than a script needs for what it does before "spin".
LATER, SPIN = "step wall=1h cpu=1s", "spin 1000"
DEMOTION = "/sys/kernel/mm/numa/demotion_enabled"


def replay(plan, command, *options, before="", program=(REPLAY,)):
    line = shell(*program, "plan", "--stats", "stats", *options, "--", *command)
    return Job(f"{before}\n{line}", {"plan": plan})


def running():
    """A process that was started on node 0, with numa_maps before, during and after a replay."""
    workload = shell(*scripted("place 0 3072 0, touch 0 0 3072, pid, hold"))
    return Job(f"""set -e; mkfifo in out; exec 3<>in
        echo never >/sys/kernel/mm/transparent_hugepage/enabled
        {workload} <in >out &
        read -r pid <out
        echo always >/sys/kernel/mm/transparent_hugepage/enabled
        cat /proc/$pid/numa_maps >before
        {shell(REPLAY)} plan --pid $pid --restore --stats stats &
        until grep -q '^{hardships.PLACED}.* N1=2816' /proc/$pid/numa_maps; do kill -0 $!; sleep 0.2; done
        cat /proc/$pid/numa_maps >during
        kill -INT $!; wait $!
        cat /proc/$pid/numa_maps >after
        echo >&3""", {"plan": schedule("program scripted", REGION, NOW, "fast a 1M 1M", capacity="1M")})


class GuestCase(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.results = boot(cls.JOBS, *cls.MACHINE, "--timeout", "580", job_seconds=400)

    def replayed(self, name):
        """Returns the statistics, and what the workload printed, a JSON value to a line."""
        result = self.results[name]
        self.assertEqual(result.status, 0, result.stderr)
        return result.json("stats"), [json.loads(line) for line in result.stdout.splitlines()]


class TwoNodes(GuestCase):
    MACHINE = (*placement.MACHINE, "--memory", "320")
    JOBS = {
        "conditions": replay(
            schedule(), ["sh", "-c", "grep THP_enabled /proc/self/status; cat /proc/self/numa_maps"]
        ),
        "phases": replay(
            schedule(
                REGION, NOW, "start a 1M 2M", "fast a 5M 2M",
                LATER, "slow a 1M 1M", "free a 5M 2M", "fast a 9M 2M", capacity="4M",
            ),
            scripted(
                "map 0 3072, touch 0 0 3072, await 0 256 512, await 0 1280 512, show 0, "
                f"{SPIN}, await 0 2304 512, settle 1500, show 0"
            ),
        ),
        "hotcold": replay(
            schedule("region a size=40M", NOW, "fast a 28M 4M", capacity="4M"),
            [WORKLOADS / "hotcold", 40, 1],
        ),
        "obstacles": replay(
            schedule(REGION, LATER, "fast a 0 2M"),
            scripted(
                "map 0 3072, touch 0 0 400, fork, touch 0 0 100, touch 0 150 250, pin 0 97 3, "
                f"{SPIN}, await 0 150 250, settle 1500, show 0"
            ),
        ),
        "huge": replay(
            schedule(REGION, NOW, "fast a 2M 2M", "fast a 6M 2M", page="2M", capacity="4M"),
            scripted("place 0 3072 100, touch 0 0 3072, await 0 412 512, await 0 1436 512, show 0"),
        ),
        "refill": replay(
            schedule(REGION, NOW, "start a 0 1M", capacity="1M"),
            scripted(
                "map 0 3072, touch 0 0 300, await 0 0 256, drop 0 0 64, touch 0 0 64, "
                "await 0 0 256, show 0"
            ),
        ),
        "shared memory": replay(
            schedule("region z kind=file file=/dev/zero size=12M", NOW, "fast z 1M 1M"),
            scripted("share 0 3072, touch 0 0 1024, await 0 256 256, settle 1500, show 0"),
        ),
        "dry run": replay(
            schedule(REGION, NOW, "fast a 0 1M"),
            scripted("map 0 3072, touch 0 0 512, settle 1000, show 0"),
            "--dry-run", "--fast-node", 1, "--slow-node", 0,
        ),
        "remap": replay(
            schedule(REGION, NOW, "fast a 0 1M", LATER, "free a 0 1M", "fast a 20M 1M", capacity="1M"),
            scripted(f"map 0 3072, touch 0 0 256, await 0 0 256, grow 0 8192, touch 0 5120 256, {SPIN}, "
                     "await 0 5120 256, show 0"),
        ),
        "running": running(),
        "demotion": replay(
            schedule(), ["true"], before=f"trap 'echo 0 >{DEMOTION}' EXIT; echo 1 >{DEMOTION}",
        ),
        "exit mid-move": replay(
            schedule("region a size=32M", LATER, "fast a 0 32M"),
            scripted(f"map 0 8192, touch 0 0 8192, {SPIN}, await 0 0 1"),
        ),
        "cpuset": replay(
            schedule(), ["echo", "ran"],
            before="cd /sys/fs/cgroup; mkdir narrow; echo 0 >narrow/cpuset.mems; "
            "echo $$ >narrow/cgroup.procs; cd - >/dev/null",
        ),
        "missing node": replay(schedule(), ["echo", "ran"], "--slow-node", 5),
    }

    def test_the_workload_starts_on_the_slow_node_without_huge_pages(self):
        lines = self.results["conditions"].stdout.splitlines()
        self.assertEqual(lines[0].split(), ["THP_enabled:", "0"])
        self.assertEqual({line.split()[1] for line in lines[1:]}, {"prefer:1"})

    def test_follows_the_steps_and_evicts_freed_pages_only_for_room(self):
        stats, (first, second) = self.replayed("phases")
        self.assertEqual(first, [[256, 512], [1280, 512]])
        # The demotion made room for half of the promotion, so half of the freed range stays.
        self.assertEqual(second, [[512, 256], [1536, 256], [2304, 512]])
        self.assertEqual(outcomes(stats, "setup"), {"moved": 512})
        self.assertEqual(outcomes(stats, "promotions"), {"moved": 1024})
        self.assertEqual(outcomes(stats, "demotions"), {"moved": 256})
        self.assertEqual(stats["evicted_bytes"], MIB)
        self.assertEqual((stats["fast_nodes"], stats["slow_nodes"]), ([0], [1]))

    def test_the_audit_agrees_with_the_workload(self):
        audit = self.replayed("phases")[0]["audit"]
        peak = audit["peak"]["fast_bytes"] - audit["peak"]["demoting_bytes"]
        self.assertEqual((audit["last"]["fast_bytes"], peak), (4 * MIB, 4 * MIB))
        self.assertAlmostEqual(audit["last"]["slow_bytes"], 9 * MIB, delta=MIB)

    def test_the_hot_tenth_and_nothing_else_is_fast(self):
        _, (seen,) = self.replayed("hotcold")
        self.assertEqual((seen["hot_on_node0"], seen["on_node0"]), (1024, 1024))

    def test_shared_and_pinned_pages_stay_and_hold_up_no_others(self):
        stats, (seen,) = self.replayed("obstacles")
        self.assertEqual(seen, [[0, 97], [150, 250]])
        self.assertEqual(outcomes(stats), {"moved": 347, "busy": 3, "shared": 50, "never_resident": 112})
        self.assertEqual(stats["audit"]["last"]["fast_bytes"], 347 * PAGE)

    def test_huge_pages_meet_the_new_alignment(self):
        stats, (seen,) = self.replayed("huge")
        self.assertEqual(seen, [[512 - 100, 512], [1536 - 100, 512]])
        self.assertEqual((outcomes(stats), stats["largest_shift_bytes"]), ({"moved": 2}, 100 * PAGE))

    def test_a_page_faulted_in_again_returns_to_its_place(self):
        stats, (seen,) = self.replayed("refill")
        self.assertEqual((seen, stats["refilled_bytes"]), ([[0, 256]], 64 * PAGE))

    def test_promoted_shared_memory_counts_against_the_capacity(self):
        stats, (seen,) = self.replayed("shared memory")
        self.assertEqual((seen, stats["audit"]["last"]["fast_bytes"]), ([[256, 256]], MIB))

    def test_a_dry_run_moves_nothing(self):
        stats, (seen,) = self.replayed("dry run")
        self.assertEqual((seen, outcomes(stats)), ([[0, 512]], {"moved": 256}))

    def test_places_follow_a_remapped_region(self):
        self.assertEqual(self.replayed("remap")[1], [[[5120, 256]]])

    def test_a_running_process_gets_the_placement_and_then_its_own_back(self):
        stats, _ = self.replayed("running")
        result = self.results["running"]
        self.assertEqual([hardships.pages_by_node(result.text(name)) for name in ("before", "during", "after")],
                         [{0: 3072}, {0: 256, 1: 2816}, {0: 3072}])
        self.assertGreaterEqual(stats["restored"]["moved_bytes"], 2816 * PAGE)
        self.assertIn("warning: NUMA balancing", result.stderr)

    def test_warns_of_the_kernels_own_demotion(self):
        self.assertIn("warning: the kernel will demote", self.results["demotion"].stderr)

    def test_a_workload_may_exit_mid_move(self):
        stats = self.replayed("exit mid-move")[0]
        found, audit = outcomes(stats), stats["audit"]
        self.assertAlmostEqual(audit["last"]["fast_bytes"] + audit["moved_since_bytes"], found["moved"] * PAGE,
                               delta=audit["last"]["promoting_bytes"])
        self.assertGreater(found["moved"], 0)
        self.assertLessEqual(set(found), {"moved", "process_exited", "never_resident"})

    def test_unusable_nodes_are_refused_before_the_launch(self):
        for name, message in (("cpuset", "node 1\n hint: .*cpuset.mems"), ("missing node", "5.*\n hint: ")):
            result = self.results[name]
            self.assertEqual((result.status, result.stdout), (125, ""))
            self.assertRegex(result.stderr, message)


class FourNodes(GuestCase):
    MACHINE = hardships.MACHINE
    JOBS = {
        "cpus": replay(schedule(), ["grep", "Cpus_allowed_list", "/proc/self/status"], "--fast-node", 1),
        "slow pair": replay(schedule(), ["head", "-1", "/proc/self/numa_maps"], "--slow-node", "2,3"),
        **hardships.jobs(),
    }

    def test_the_workload_runs_on_the_fast_tiers_cpus(self):
        self.assertEqual(self.results["cpus"].stdout.split(), ["Cpus_allowed_list:", "1"])

    def test_every_slow_node_is_preferred(self):
        self.assertIn("prefer (many):2-3", self.results["slow pair"].stdout)

    def test_counts_agree_with_numa_maps_under_hardships(self):
        for name in hardships.jobs():
            with self.subTest(name):
                self.assertEqual(self.results[name].status, 0, self.results[name].stderr)
                self.assertTrue(*hardships.verdict(name, self.results[name]))

    def test_warns_of_a_full_node(self):
        self.assertIn("warning: a node was full", self.results["full fast node"].stderr)


if __name__ == "__main__":
    main()
