"""Measures the figures of docs/replay.md in the guest. Run it through scripts/replay-figures."""
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import hardships
import placement
import programs
from guest import Job, boot, shell
from replays import schedule, scripted
from support import PAGE, REPLAY, WORKLOADS

PATIENCE_S = 1800


def run(jobs, *options):
    results = boot(jobs, "--timeout", str(2 * PATIENCE_S), *options, job_seconds=PATIENCE_S)
    for name, result in results.items():
        if result.status:
            sys.exit(f"{name} failed with {result.status}:\n{result.stderr}")
    return results


def racing():
    """Racing threads: at least 95% of the hot pages fast, in at most 105% of the capacity"""
    (result,) = run({"racing": placement.racing(10)}, *placement.MACHINE).values()
    for number in range(10):
        hot, fullness, rank = placement.racing_figures(result, number)
        yield hot >= 0.95 and fullness <= 1.05, f"{hot:.1%} in {fullness:.1%}; hot region {rank + 1} of 4 by address"


def drifting():
    """A moving hot set at half speed: at least 90% fast in each phase, from its first tenth on"""
    plain = {
        "sleeping": ("sleep", (), False),
        "sharing-its-cpu": ("plain", (), True),
        "stretched-with-speed-0.5": ("stretch", ("--speed", 0.5), False),
        "stretched-unaided": ("stretch", (), False),
    }
    marked = {"stretched-with-anchors": ("stretch", (), False)}
    jobs = {"plain": placement.drifting(plain, 3), "marked": placement.drifting(marked, 3, True)}
    results = run(jobs, *placement.MACHINE)
    for job, manners in (("plain", plain), ("marked", marked)):
        for name in manners:
            least = results[job].json(name)
            # Nothing tells the replayer of that stretch; it is here to show what is then lost.
            yield (None if name == "stretched-unaided" else min(least) >= 0.9,
                   f"{name}: {', '.join(f'{share:.1%}' for share in least)}")


def real_programs():
    """Real programs: 90% of the weight matched, the fast share within 5 points, the same result"""
    for name, result in run(programs.jobs(), *placement.MACHINE).items():
        weight, shares = result.json("stats")["matched_weight"], result.json("check")["replay"]
        predicted, measured = shares["predicted_fast_share"], shares["measured_fast_share"]
        same = result.files["found"] == result.files["expected"] != b""
        yield (weight >= 0.9 and abs(measured - predicted) <= 0.05 and same,
               f"{name}: {weight:.1%} matched; predicted {predicted:.1%}, measured {measured:.1%} on "
               f"{shares['placed_samples']} samples; {'same' if same else 'another'} result")


def counts():
    """Awkward conditions: the report agrees with numa_maps"""
    for kernel in ("linux-image-6.12-amd64", "linux-image-amd64"):
        results = run({"uname": Job("uname -r"), **hardships.jobs()}, "--kernel", kernel, *hardships.MACHINE)
        release = results.pop("uname").stdout.strip()
        for name, result in results.items():
            agrees, figures = hardships.verdict(name, result)
            yield agrees, f"{release}, {name}: {figures}"


def rate():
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


def damage():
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


CHECKS = dict(enumerate((racing, drifting, real_programs, counts, rate, damage), 1))


def main(numbers):
    if not set(numbers) <= set(map(str, CHECKS)):
        sys.exit(f"give numbers from 1 to {len(CHECKS)}, or none for all")
    missed = False
    for number in map(int, numbers or CHECKS):
        print(f"{number}. {CHECKS[number].__doc__}", flush=True)
        for is_met, figures in CHECKS[number]():
            print(f"   {'' if is_met is None else 'ok' if is_met else 'MISSED':6} {figures}", flush=True)
            missed |= is_met is False
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
