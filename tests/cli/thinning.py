"""Full streams of accesses, thinned to samples; and schedules from those scored on the full ones."""
import itertools
import json
import math
import random
import subprocess

from support import ANALYZE, BUILD, PAGE

BASE = 0x7F0000000000
RUN_NS = 20 * 10**9


def hot_set(draw, pages, count):
    tenth = pages // 10
    return [draw.randrange(6 * tenth, 7 * tenth) if draw.random() < 0.9 else draw.randrange(pages)
            for _ in range(count)]


def drifting_zipf(draw, pages, count):
    """The ranks slide over a quarter of the scattered pages."""
    order = draw.sample(range(pages), pages)
    ranks = draw.choices(range(pages), [1 / rank**0.99 for rank in range(1, pages + 1)], k=count)
    return [order[(rank + i * pages // 4 // count) % pages] for i, rank in enumerate(ranks)]


def phases(draw, pages, count):
    eighth = pages // 8
    return [(1, 5, 3, 7)[4 * i // count] * eighth + draw.randrange(eighth) if draw.random() < 0.85
            else draw.randrange(pages) for i in range(count)]


def scan(draw, pages, count):
    """Five sweeps, beside a small hot table."""
    return [i * 5 * pages // count % pages if draw.random() < 0.7 else draw.randrange(pages // 50)
            for i in range(count)]


GENERATORS = hot_set, drifting_zipf, phases, scan


class Stream:
    """`pages` are page numbers, in the order of their accesses."""

    def __init__(self, pages, folder):
        self.pages, self.folder = pages, folder
        first = {}
        for index, page in enumerate(pages):
            first.setdefault(page, index)
        self.touches = [(index, 1) for index in first.values()]
        self.forge("full", range(len(pages)), 1)

    def time_of(self, index):
        return index * (RUN_NS // len(self.pages))

    def forge(self, name, indices, period):
        """Like a recording, the trace has every first touch."""
        streams = [{"event": "loads", "unit": "misses", "threshold": 0, "role": "access"},
                   {"event": "faults", "unit": "faults", "threshold": 0, "role": "first-touch"}]
        header = {"source": "pebs", "streams": streams, "columns": [0, 1, 3, 6, 13],
                  "tsc": {"hz": 10**9, "start": 0}}
        events = sorted(itertools.chain(self.touches, ((index, 0) for index in indices)),
                        key=lambda event: event[0])
        lines = (f"{self.time_of(i)} {self.pages[i] * PAGE} 0 1 1 0 {period} 0 0 0 0 0 0 {stream}\n"
                 for i, stream in events)
        subprocess.run([BUILD / "tools/forge", name], cwd=self.folder, check=True, text=True,
                       input=json.dumps(header) + "\n" + "".join(lines))

    def thin(self, period, seed):
        """Writes the trace `thin`, in which each access has a chance of one in `period`."""
        draw = random.Random(seed)
        gaps = (1 + int(math.log(1 - draw.random()) / math.log(1 - 1 / period))
                for _ in itertools.count())
        self.forge("thin", itertools.takewhile(lambda index: index < len(self.pages),
                                               itertools.accumulate(gaps)), period)

    def rows(self, *options):
        done = subprocess.run([ANALYZE, "--json", "--fast", "25%", "--page-size", "4K", *options],
                              cwd=self.folder, check=True, capture_output=True)
        return json.loads(done.stdout)["policies"]

    def trials(self, policies, period, count):
        """Returns (policy, reported row, true share) for `count` thinnings."""
        reported = {}
        for seed in range(count):
            self.thin(period, seed)
            for policy in policies:
                plan = f"./{policy}-{seed}"
                reported[plan] = policy, self.rows("thin", "--policy", policy, "--schedule", plan)[0]
        names = list(reported)
        truth = [row for at in range(0, len(names), 100)
                 for row in self.rows("full", "--policy", ",".join(names[at:at + 100]))]
        return [(*reported[row["policy"]], row["fast_share"]) for row in truth]


def error_and_coverage(trials):
    """Returns the mean error in points, and the share of intervals that hold the truth."""
    errors = [100 * abs(row["fast_share"] - truth) for _, row, truth in trials]
    covered = [row["fast_share_ci"][0] <= truth <= row["fast_share_ci"][1] for _, row, truth in trials]
    return sum(errors) / len(trials), sum(covered) / len(trials)
