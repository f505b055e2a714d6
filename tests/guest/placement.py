"""Recorded workloads that witness their own placement: racing threads and a moving hot set."""
from dataclasses import dataclass

from guest import Job, Result, shell
from support import ANALYZE, PAGE, RECORD, REPLAY, WORKLOADS

# With one CPU and a steady clock, CPU time is the work done, however busy the host is.
MACHINE = ("--clock", "steady", "--nodes", "1,0")


def plan(command: str, *options: object, record: tuple[object, ...] = ()) -> str:
    """Returns the lines that record a command, and leave `plan` and `analysis`."""
    return f"""set -e
        {shell(RECORD, *record)} -- {command} >recorded
        {shell(ANALYZE, "trace.zst", "--schedule", "plan", "--json", *options)} >analysis
        """


def racing(runs: int) -> Job:
    command = shell(WORKLOADS / "racers", 8, 2)
    lines = plan(command, "--policy", "topk:pool=64", "--fast", "12M", "--initial", "slow", record=("--no-names",))
    return Job(lines + "\n".join(
        f"{shell(REPLAY)} plan --stats stats{run} -- {command} >seen{run}" for run in range(runs)
    ))


def racing_figures(result: Result, run: int) -> tuple[float, float, int]:
    """Returns the share of the hot pages that is fast, the fullness, and the hot region's rank."""
    seen, stats = result.json(f"seen{run}"), result.json(f"stats{run}")
    peak = stats["audit"]["peak"]
    held = max(seen["on_node0"] * PAGE, peak["fast_bytes"] - peak["demoting_bytes"])
    hot_share = seen["hot_on_node0"] * PAGE / seen["hot_bytes"]
    return hot_share, held / stats["schedule"]["capacity_bytes"], seen["hot_rank"]


@dataclass(frozen=True)
class Slowness:
    """A way to run the drifter at half speed."""

    manner: str
    options: tuple[str, ...] = ()  # of pact-replay
    has_rival: bool = False  # for its CPU
    is_marked: bool = False  # each phase begins with a mapping


def drifter(manner: str, is_marked: bool) -> str:
    return shell(WORKLOADS / "drifter", 16, 3, manner, *["marked"] * is_marked)


def drifting_plan(is_marked: bool) -> str:
    """Returns the lines that leave `plan`, from a run at full speed."""
    return plan(drifter("plain", is_marked), "--policy", "topk:decay=0.3:budget=100%:pool=512:margin=0",
                "--window", "50ms", "--fast", "3M", record=("--source", "timer", "--frequency", 1000))


def drifting(slowness: Slowness) -> str:
    """Returns the lines that replay `plan`, and print each phase's least share of fast hot pages."""
    line = f"{shell(REPLAY, 'plan', *slowness.options)} -- {drifter(slowness.manner, slowness.is_marked)}"
    return f"set -e; sh -c 'while :; do :; done' &\n{line}\nkill $!" if slowness.has_rival else line
