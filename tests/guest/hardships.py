"""Replays under awkward conditions, each ending in a count to compare with numa_maps."""
import re

from guest import Job, Result, shell
from replays import outcomes, schedule, scripted
from support import PAGE, REPLAY, WORKLOADS

# Node 0 has a CPU, node 1 is another socket, and node 2 is too small for LARGE.
MACHINE = ("--nodes", "1,1,0,0", "--memory", "256,128,24,256")
# Where `scripted` places its memory.
PLACED = "200000000000"
NOW = "step wall=0"
SMALL = schedule("region a size=12M", NOW, "fast a 2M 4M")
# CPU time here includes the host's stalls. This step comes with the signal, at any time from 1 to 12 s.
ON_SIGNAL = ("region signal size=1M", "mapped signal cpu=4s", "step wall=1h cpu=4000001us")
SIGNAL = "spin 1000, map 1 256"
LARGE = schedule("region a size=32M", *ON_SIGNAL, "fast a 0 32M")
FILL = f"place 0 8192 0, touch 0 0 8192, {SIGNAL}"
AS_NOBODY = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")


def pages_by_node(numa_maps: str) -> dict[int, int]:
    """Returns {node: pages} for the placed mapping."""
    (line,) = (line for line in numa_maps.splitlines() if line.startswith(f"{PLACED} "))
    return {int(node): int(pages) for node, pages in re.findall(r" N(\d+)=(\d+)", line)}


def replay(plan: str, script: str, fast: str = "0", slow: str = "3", *options: object) -> Job:
    command = (REPLAY, "plan", "--stats", "stats", "--fast-node", fast, "--slow-node", slow, *options)
    return Job(shell(*command, "--", *scripted(script)), {"plan": plan})


def ordinary_user() -> Job:
    script = "place 0 3072 0, touch 0 0 3072, await 0 512 1024, maps"
    return Job(
        "echo 2 >/proc/sys/kernel/perf_event_paranoid; chmod 777 .\n"
        + shell("cp", REPLAY, WORKLOADS / "scripted", ".") + "\n"
        + shell(*AS_NOBODY, "./pact-replay", "plan", "--stats", "stats", "--slow-node", 3,
                "--", "./scripted", *scripted(script)[1:]),
        {"plan": SMALL},
    )


def interrupted(victim: str) -> Job:
    """Ends the replayer or its target once the first pages of a long step have moved."""
    workload = scripted(f"{FILL}, await 0 0 1, pid, hold, check 0, maps")
    ending = {
        "replayer": 'kill -KILL $!; wait $!; echo >&3',
        "stopped replayer": 'kill -TERM $!; wait $!; echo >&3',
        # The replayer is paused so that numa_maps can be read where the target is killed.
        "target": 'kill -STOP $!; until [ -z "$(grep -L "(stopped)" /proc/$!/task/*/status)" ]; do :; done\n'
                  'cat /proc/$pid/numa_maps; kill -KILL $pid\n'
                  'until grep -q zombie /proc/$pid/status; do :; done; kill -CONT $!; wait $!',
    }[victim]
    command = shell(REPLAY, "plan", "--stats", "stats", "--slow-node", 3, "--bandwidth", "1M", "--", *workload)
    return Job(
        f"mkfifo in out; exec 3<>in\n{command} <in >out &\n"
        f"exec 4<out; read -r pid <&4\n{ending}\ncat <&4",
        {"plan": LARGE},
    )


def jobs() -> dict[str, Job]:
    return {
        "huge pages": replay(
            schedule("region a size=12M", NOW, "fast a 2M 4M", page="2M"),
            "place 0 3072 0, touch 0 0 3072, await 0 512 1024, huge, maps"),
        "full fast node": replay(LARGE, f"{FILL}, calm 1500, maps", "2"),
        "forking workload": replay(
            schedule("region a size=12M", *ON_SIGNAL, "fast a 0 4M"),
            f"place 0 3072 0, touch 0 0 3072, fork, touch 0 300 1000, {SIGNAL}, await 0 300 724, maps"),
        "four nodes": replay(LARGE, f"{FILL}, calm 1500, maps", "2,1", "3", "--workers", 3),
        "ordinary user": ordinary_user(),
        "target killed": interrupted("target"),
        "replayer stopped": interrupted("stopped replayer"),
        "replayer killed": interrupted("replayer"),
    }


def verdict(name: str, result: Result) -> tuple[bool, str]:
    """Returns whether the job went as it should, and its figures in words."""
    nodes = pages_by_node(result.stdout)
    fast = sum(pages for node, pages in nodes.items() if node != 3)
    if name == "replayer killed":
        intact = "intact" in result.stdout
        return (intact and 0 < fast < 8192 == sum(nodes.values()),
                f"no report; numa_maps {nodes}; the workload's data is {'intact' if intact else 'damaged'}")
    stats = result.json("stats")
    moved, found = stats["moves"]["moved_bytes"] // PAGE, outcomes(stats)
    took_place = {
        "huge pages": lambda: re.search(r"AnonHugePages: +[1-9]", result.stdout) and fast == 1024,
        "full fast node": lambda: found.get("no_memory") == nodes[3],
        "forking workload": lambda: found.get("shared") == 300,
        "four nodes": lambda: set(nodes) == {1, 2},
        "ordinary user": lambda: fast == 1024,
        "target killed": lambda: fast and found.get("process_exited") == nodes[3],
        "replayer stopped": lambda: fast and found.get("not_reached") == nodes[3],
    }[name]()
    return bool(took_place) and moved == fast, f"{moved} pages reported moved; numa_maps {nodes}; {found}"
