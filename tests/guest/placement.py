"""Recorded workloads that witness their own placement: racing threads and a moving hot set."""
from guest import Job, shell
from support import ANALYZE, PAGE, RECORD, REPLAY, WORKLOADS

# With one CPU and a steady clock, CPU time is the work done, however busy the host is.
MACHINE = ("--clock", "steady", "--nodes", "1,0")


def plan(command, *options, record=()):
    """Returns the lines that record a command, and leave `plan` and `analysis`."""
    return f"""set -e
        {shell(RECORD, *record)} -- {command} >recorded
        {shell(ANALYZE, "trace.zst", "--schedule", "plan", "--json", *options)} >analysis
        """


def racing(runs):
    command = shell(WORKLOADS / "racers", 8, 2)
    return Job(plan(command, "--policy", "topk:pool=64", "--fast", "12M", "--initial", "slow") + "\n".join(
        f"{shell(REPLAY)} plan --stats stats{run} -- {command} >seen{run}" for run in range(runs)
    ))


def racing_figures(result, run):
    """Returns the share of the hot pages that is fast, the fullness, and the hot region's rank."""
    seen, stats = result.json(f"seen{run}"), result.json(f"stats{run}")
    peak = stats["audit"]["peak"]
    held = max(seen["on_node0"] * PAGE, peak["fast_bytes"] - peak["demoting_bytes"])
    hot_share = seen["hot_on_node0"] * PAGE / seen["hot_bytes"]
    return hot_share, held / stats["schedule"]["capacity_bytes"], seen["hot_rank"]


def drifting(manners, seconds, marked=False):
    """`manners` maps a name to the drifter's manner, pact-replay's options and a rival's presence."""
    def command(manner):
        return shell(WORKLOADS / "drifter", 16, seconds, manner, *["marked"] * marked)

    script = plan(command("plain"), "--policy", "topk:decay=0.3:budget=100%:pool=512:margin=0",
                  "--window", "50ms", "--fast", "3M", record=("--frequency", 1000))
    for name, (manner, options, has_rival) in manners.items():
        replay = f"{shell(REPLAY, 'plan', '--stats', f'{name}.stats', *options)} -- {command(manner)} >{name}"
        if has_rival:
            replay = f"taskset -c 0 sh -c 'while :; do :; done' &\ntaskset -c 0 {replay}\nkill $!"
        script += replay + "\n"
    return Job(script)
