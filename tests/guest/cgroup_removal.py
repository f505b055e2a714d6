"""Jobs that remove a cgroup while it is recorded, and what must come of them."""
from attaching import observations
from guest import Job
from recording import TOOLS
from support import RECORD, WORKLOADS

START = f"{TOOLS}group=/sys/fs/cgroup/doomed; mkdir $group\n"
RECORDER = f"record {RECORD} --source timer --frequency 100 --no-names --snapshot-interval 300ms"
MEMBER = f"hold member 5 {WORKLOADS}/hoard 4; pid=$(cat member.pid); echo $pid >$group/cgroup.procs\n"
EVICT = "echo $pid >$group/../cgroup.procs\n"
UNHARMED = "exec 5>&-; wait $pid\n"

# name: (script, warning)
CASES = {
    "removed when empty": (f"{START}{RECORDER} --cgroup $group; rmdir $group; wait $recorder",
                           "was removed"),
    "removed under --cgroup": (f"{START}{MEMBER}{RECORDER} --cgroup $group; kill -STOP $recorder\n"
                               f"{EVICT}rmdir $group; kill -CONT $recorder; wait $recorder\n{UNHARMED}",
                               "was removed"),
    "left and removed under --pid": (f"{START}{MEMBER}{RECORDER} --pid $pid\n{EVICT}"
                                     """await 1 '"values":{"vmstat"'; rmdir $group\n"""
                                     f"{UNHARMED}wait $recorder", "has left"),
}
REMOVALS = {name: Job(script) for name, (script, _) in CASES.items()}


def check_removals(case, results):
    for name, (_, warning) in CASES.items():
        with case.subTest(name):
            result = results[name]
            case.assertEqual(result.status, 0, result.stderr)
            case.assertRegex(result.stderr, f"warning: .*{warning}")
            (case.dir / "trace.zst").write_bytes(result.files["trace.zst"])
            first, *_, last = (seen["values"] for seen in observations(case.dir / "trace.zst", "snapshot"))
            case.assertIn("memory.stat", first)
            case.assertEqual(list(last), ["vmstat"])
            case.assertFalse(case.analyze()["trace"]["truncated"])
