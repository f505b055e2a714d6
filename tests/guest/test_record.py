"""pact-record where a test may change cgroups and sysctls: in a machine of its own."""
from attaching import observations
from cgroup_removal import REMOVALS, check_removals
from guest import Job, boot, shell
from recording import SPARING, TOOLS
from support import MIB, RECORD, WORKLOADS, Case, main

HALF_IDLE, HOARD = WORKLOADS / "half_idle", WORKLOADS / "hoard"
AS_USER = "setpriv --reuid 65534 --regid 65534 --clear-groups"
LEVELS = -1, 0, 1, 2, 3

# The kernel publishes a cgroup's counters every two seconds, so the group rests before the end.
DEMOTION = f"""
group=/sys/fs/cgroup/demoted; mkdir $group
grep -q pgdemote $group/memory.stat || exit 77
echo 1 >/sys/kernel/mm/numa/demotion_enabled
echo 0 >/proc/sys/kernel/numa_balancing
inside='echo $$ >$0/cgroup.procs; exec "$@"'
hold first 5 sh -c "$inside" $group {HOARD} 4
cat $group/memory.stat >before; cat /proc/vmstat >vmstat.before
record {RECORD} --cgroup /demoted {SPARING}
hold large 6 sh -c "$inside" $group {HOARD} 176
echo 0 >/sys/kernel/mm/numa/demotion_enabled # or the readings below would not be of one state
sleep 3
cat $group/memory.stat >after; cat $group/memory.numa_stat >numa_stat; cat /proc/vmstat >vmstat.after
kill -INT $recorder; wait $recorder
"""

MEMBERS = """
mkdir -p $group/below; chmod 777 .
hold first 5 $user {hoard} 4; echo $(cat first.pid) >$group/cgroup.procs
hold outsider 6 $user {hoard} 4
record $user {record} --cgroup $group {sparing}
hold joiner 7 $user {hoard} 8; echo $(cat joiner.pid) >$group/below/cgroup.procs
await 1 "\\"scan\\".*\\"pid\\":$(cat joiner.pid),"
exec 5>&-
await 1 '"exit"'
echo $(cat joiner.pid) >$group/../cgroup.procs
wait $recorder
kill -0 $(cat joiner.pid)
""".format(hoard=HOARD, record=RECORD, sparing=SPARING)


def paranoid(level):
    return Job(f"{TOOLS}echo {level} >/proc/sys/kernel/perf_event_paranoid; chmod 777 .; set +e\n"
               f"{AS_USER} {RECORD} -o launched {SPARING} -- true; echo $?\n"
               f"hold own 5 {AS_USER} {HOARD} 1\n"
               f"{AS_USER} {RECORD} -o attached {SPARING} --pid $(cat own.pid) --duration 1ms; echo $?")


def idle(method, *arguments):
    return Job(f"{TOOLS}hold half 5 {shell(HALF_IDLE, *arguments)}\n"
               f"record {RECORD} --pid $(cat half.pid) {SPARING} --idle-method {method} --idle-interval 1s\n"
               "await 2 '\"idle\"'; kill -INT $recorder; wait $recorder")


JOBS = {
    "demotion": Job(TOOLS + DEMOTION),
    **{level: paranoid(level) for level in LEVELS},
    "v2": Job(f"{TOOLS}echo 2 >/proc/sys/kernel/perf_event_paranoid\n"
              f"group=/sys/fs/cgroup/members user='{AS_USER}'{MEMBERS}"),
    "v1": Job(f"{TOOLS}mkdir /dev/shm/v1; mount -t cgroup -o none,name=pact none /dev/shm/v1\n"
              f"group=/dev/shm/v1/members user={MEMBERS}"),
    **REMOVALS,
    "locked memory": Job(f"{TOOLS}echo 0 >/proc/sys/kernel/perf_event_mlock_kb; chmod 777 .; set +e\n"
                         f"for limit in 256 32; do (ulimit -l $limit; {AS_USER} {RECORD} -- true); echo $?; done"),
    "referenced": idle("referenced", 64),
    "page-idle": idle("page-idle", 64),
    "page-idle, huge": idle("page-idle", 64, "huge"),
}


def counters(text):
    return {key: int(value) for key, value in map(str.split, text.splitlines())}


class Guest(Case):
    @classmethod
    def setUpClass(cls):
        cls.results = boot(JOBS, "--memory", "192,512", "--timeout", "550")

    def trace_of(self, job, name="trace.zst"):
        result = self.results[job]
        self.assertEqual(result.status, 0, result.stderr)
        (self.dir / "trace.zst").write_bytes(result.files[name])
        return result

    def pids(self, kind):
        return [seen["pid"] for seen in observations(self.dir / "trace.zst", kind)]

    def test_memory_stat_during_demotion_is_the_kernels(self):
        if self.results["demotion"].status == 77:
            self.skipTest("the guest's kernel does not count a cgroup's demotions")
        result = self.trace_of("demotion")
        report = self.analyze()
        for files, key in (("before", "after"), "memory_stat"), (("vmstat.before", "vmstat.after"), "vmstat"):
            before, after = (counters(result.text(name)) for name in files)
            demoted = sum(after[name] - before[name] for name in after if name.startswith("pgdemote_"))
            self.assertGreater(demoted, 1000)
            self.assertEqual(report[key]["demoted_pages"], demoted)
        self.assertEqual(report["memory_stat"]["anon_bytes"]["last"], counters(result.text("after"))["anon"])
        self.assertEqual(report["memory_stat"]["other_processes"], 0)
        last = observations(self.dir / "trace.zst", "snapshot")[-1]["values"]["memory.numa_stat"]["anon"]
        self.assertIn(f"anon N0={last['N0']} N1={last['N1']}\n", result.text("numa_stat"))
        self.assertAlmostEqual(report["trace"]["footprint_bytes"] / MIB, 182, delta=3)

    def test_members_are_followed_from_joining_to_leaving(self):
        for version in "v1", "v2":
            with self.subTest(version):
                result = self.trace_of(version)
                members = [int(result.text(f"{name}.pid")) for name in ("first", "joiner")]
                self.assertEqual((self.pids("exec"), self.pids("exit")), (members, members))
                self.assertEqual(set(self.pids("scan")), set(members))
                self.assertAlmostEqual(self.analyze()["trace"]["footprint_bytes"] / MIB, 13.5, delta=1.5)

    def test_a_removed_cgroup_leaves_a_whole_trace_and_a_warning(self):
        check_removals(self, self.results)

    def test_an_ordinary_user_gets_a_trace_or_the_remedy(self):
        for level in LEVELS[:-1]:
            for name in "launched", "attached":
                with self.subTest(level=level, name=name):
                    result = self.trace_of(level, name)
                    self.assertEqual(result.stdout.split(), ["0", "0"], result.stderr)
                    self.assertGreater(self.analyze()["trace"]["footprint_bytes"], 0)
        refused = self.results[3]
        self.assertEqual(refused.stdout.split(), ["125", "125"])
        self.assertEqual(refused.stderr.count("hint: run: sudo sysctl kernel.perf_event_paranoid=2"), 2)

    def test_rings_shrink_to_the_locked_memory_limit_or_name_it(self):
        result = self.results["locked memory"]
        self.assertEqual(result.stdout.split(), ["0", "125"], result.stderr)
        self.assertIn("hint: raise ulimit -l", result.stderr)

    def check_half(self, job, method):
        self.trace_of(job)
        found = self.analyze("--idle-time", "1s")["idle"]
        self.assertEqual(found["method"], method)
        self.assertAlmostEqual(found["mappings"][0]["idle_bytes"] / (32 * MIB), 1, delta=0.02)

    def test_referenced_counts_find_the_untouched_half(self):
        self.check_half("referenced", "referenced")

    def test_idle_page_tracking_finds_the_untouched_half(self):
        if "CONFIG_IDLE_PAGE_TRACKING" in self.results["page-idle"].stderr:
            self.skipTest("the guest's kernel has no idle page tracking")
        self.check_half("page-idle", "page-idle")
        self.check_half("page-idle, huge", "page-idle")


if __name__ == "__main__":
    main()
