"""Measures the figures of docs/replay.md in the guest. Run it through scripts/replay-figures."""
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import hardships
import placement
import programs
from guest import Job, Result, boot, shell
from placement import Slowness
from replays import schedule, scripted
from support import PAGE, REPLAY, WORKLOADS

PATIENCE_S = 1800
# Each line is whether the target is met, or None if there is none, and the figures in words.
Lines = Iterator[tuple[bool | None, str]]

SLOWNESSES = {
    "sleeping": Slowness("sleep"),
    "sharing-its-cpu": Slowness("plain", has_rival=True),
    "stretched-with-speed": Slowness("stretch", ("--speed", "0.5")),
    "stretched-with-anchors": Slowness("stretch", is_marked=True),
    "stretched-unaided": Slowness("stretch"),
}
KERNELS = {"6.12": "linux-image-6.12-amd64", "6.1": "linux-image-amd64"}
PARTS = {2: list(SLOWNESSES), 3: list(programs.jobs()), 4: list(KERNELS)}


def run(jobs: dict[Any, Job], *options: str) -> dict[Any, Result]:
    results = boot(jobs, "--timeout", str(2 * PATIENCE_S), "--tuning", "stock", *options, job_seconds=PATIENCE_S)
    for name, result in results.items():
        if result.status:
            sys.exit(f"{name} failed with {result.status}:\n{result.stderr}")
    return results


def plan_natively(is_marked: bool) -> str:
    """Under emulation a scan is so slow that the first phase may be well on before one sees its pages."""
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(["sh", "-c", placement.drifting_plan(is_marked)],
                              cwd=folder, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"cannot record on this machine:\n{done.stderr}")
        return Path(folder, "plan").read_text()


def racing() -> Lines:
    """Racing threads: at least 95% of the hot pages fast, in at most 105% of the capacity"""
    (result,) = run({"racing": placement.racing(10)}, *placement.MACHINE).values()
    for number in range(10):
        hot, fullness, rank = placement.racing_figures(result, number)
        yield hot >= 0.95 and fullness <= 1.05, f"{hot:.1%} in {fullness:.1%}; hot region {rank + 1} of 4 by address"


def drifting(*names: str) -> Lines:
    """A moving hot set at half speed: at least 90% fast in each phase, from its first tenth on"""
    plans = {is_marked: plan_natively(is_marked) for is_marked in {SLOWNESSES[name].is_marked for name in names}}
    jobs = {name: Job(placement.drifting(SLOWNESSES[name]), {"plan": plans[SLOWNESSES[name].is_marked]})
            for name in names}
    for name, result in run(jobs, *placement.MACHINE).items():
        least = result.json("stdout")
        # Nothing tells the replayer of that stretch; it is here to show what is then lost.
        yield (None if name == "stretched-unaided" else min(least) >= 0.9,
               f"{name}: {', '.join(f'{share:.1%}' for share in least)}")


def real_programs(*names: str) -> Lines:
    """Real programs: 90% of the weight matched, the fast share within 5 points, the same result"""
    jobs = {name: job for name, job in programs.jobs().items() if name in names}
    for name, result in run(jobs, *placement.MACHINE).items():
        stats, shares = result.json("stats"), result.json("check")["replay"]
        weight, behind = stats["matched_weight"], stats["steps"]["behind_share"]
        predicted, measured = shares["predicted_fast_share"], shares["measured_fast_share"]
        same = result.files["found"] == result.files["expected"] != b""
        yield (weight >= 0.9 and abs(measured - predicted) <= 0.05 and same,
               f"{name}: {weight:.1%} matched; predicted {predicted:.1%}, measured {measured:.1%} on "
               f"{shares['placed_samples']} samples; steps under way {behind:.0%} of the time; "
               f"{'same' if same else 'another'} result")


def counts(*kernels: str) -> Lines:
    """Awkward conditions: the report agrees with numa_maps"""
    for kernel in map(KERNELS.get, kernels):
        results = run({"uname": Job("uname -r"), **hardships.jobs()}, "--kernel", kernel, *hardships.MACHINE)
        release = results.pop("uname").stdout.strip()
        for name, result in results.items():
            agrees, figures = hardships.verdict(name, result)
            yield agrees, f"{release}, {name}: {figures}"


def rate() -> Lines:
    """The rate of moving: at least 90% of a bare loop's, in turns in one guest"""
    workload = scripted("map 0 16384, touch 0 0 16384, spin 2000, await 0 16383 1")
    plan = schedule("region a size=64M", "step wall=0 cpu=2s", "fast a 0 64M", capacity="64M")
    turn = Job(f"set -e; {shell(WORKLOADS / 'bare_mover', 64)} >bare\n"
               + shell(REPLAY, "plan", "--stats", "stats", "--", *workload), {"plan": plan})
    bare, ours, calls = [], [], []
    for result in run({number: turn for number in range(5)}, *placement.MACHINE).values():
        stats = result.json("stats")
        seconds = sum(phase["total_s"] for name, phase in stats["phases"].items() if name != "wait")
        bare.append(result.json("bare"))
        ours.append(stats["moves"]["moved_bytes"] / PAGE / seconds)
        calls.append(stats["calls"])
    for name, rates in (("bare loop", bare), ("pact-replay", ours)):
        yield None, f"{name}: median {statistics.median(rates):.0f} pages/s, from {min(rates):.0f} to {max(rates):.0f}"
    yield None, (f"a call takes {1000 * statistics.median(call['mean_s'] for call in calls):.1f} ms on average, "
                 f"{1000 * max(call['max_s'] for call in calls):.0f} ms at most")
    ratio = statistics.median(ours) / statistics.median(bare)
    yield ratio >= 0.9, f"ratio of the medians {ratio:.1%}"


def damage() -> Lines:
    """A damaged schedule: its line and cause, before anything is launched"""
    whole = schedule("region a size=12M", "mapped a cpu=1ms", "step wall=1s", "fast a 0 1M", "step wall=2s")
    edits = {"12M": ("12Q", 4), "mapped a": ("mapped b", 5), "fast": ("fsat", 7), "0 1M": ("0 1000", 7),
             "2s": ("2ms", 8), "capacity 64M": ("capacity \0\0\0", 3)}
    with tempfile.TemporaryDirectory() as folder:
        for old, (new, line) in edits.items():
            Path(folder, "plan").write_text(whole.replace(old, new))
            done = subprocess.run([REPLAY, "plan", "--dry-run", "--", "echo", "launched"],
                                  cwd=folder, capture_output=True, text=True)
            yield ((done.returncode, done.stdout) == (125, "") and f"line {line}:" in done.stderr,
                   done.stderr.splitlines()[0])


CHECKS: dict[int, Callable[..., Lines]] = dict(enumerate((racing, drifting, real_programs, counts, rate, damage), 1))


def usage() -> str:
    return "\n".join(["usage: scripts/replay-figures [NUMBER[:PART,...]...]", *(
        f"  {number}  {check.__doc__}" + (f"\n     parts: {', '.join(PARTS[number])}" if number in PARTS else "")
        for number, check in CHECKS.items())])


def parse(word: str) -> tuple[int, list[str]]:
    number, _, names = word.partition(":")
    if number not in map(str, CHECKS):
        sys.exit(f"there is no check '{number}'\n{usage()}")
    known = PARTS.get(int(number), [])
    parts = names.split(",") if names else known
    for part in set(parts) - set(known):
        sys.exit(f"check {number} has no part '{part}'\n{usage()}")
    return int(number), parts


def main(words: list[str]) -> int:
    if "--help" in words:
        print(usage())
        return 0
    missed = False
    for number, parts in [parse(word) for word in words or map(str, CHECKS)]:
        start = time.monotonic()
        print(f"{number}. {CHECKS[number].__doc__}", flush=True)
        for is_met, figures in CHECKS[number](*parts):
            print(f"   {'' if is_met is None else 'ok' if is_met else 'MISSED':6} {figures}", flush=True)
            missed |= is_met is False
        print(f"   {'':6} took {time.monotonic() - start:.0f} s", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
