"""What the tests of policies share: made-up inputs, and schedules read back."""
import json

from support import BUILD, PAGE, Case

BASE = 0x7F0000000000
MS = 10**6


def read_schedule(path):
    """Returns the settings, and each step as (time, [(verb, range of pages from BASE)...])."""
    settings, steps = {}, []
    for verb, *words in filter(None, map(str.split, path.read_text().splitlines())):
        if verb == "step":
            steps.append((int(words[0].removeprefix("wall=").removesuffix("ns")), []))
        elif verb in ("start", "fast", "slow", "free"):
            size = int(settings["page-size"][0])
            first, count = (int(words[1], 0) - BASE) // size, int(words[2], 0) // size
            steps[-1][1].append((verb, range(first, first + count)))
        else:
            settings[verb] = words
    return settings, steps


def counters(seconds, rates):
    """Readings every 100 ms of one busy core. `rates(second)` gives each counter's growth."""
    totals, readings = {}, []
    for tick in range(1, 10 * seconds + 1):
        for name, rate in {"cpu_ns": 1e9, "cycles": 2e9, **rates((tick - 1) / 10)}.items():
            totals[name] = totals.get(name, 0) + rate / 10
        readings.append((tick * 100 * MS, dict(totals)))
    return readings


def memory_bound(misses, mlp, latency=200):
    """Counters a second for a core whose misses overlap `mlp` at a time."""
    waiting = misses * latency / mlp
    return {"llc_misses": misses, "offcore_demand_rd": misses, "oro_demand_rd": misses * latency,
            "oro_cycles_with_demand_rd": waiting, "bound_on_stores": 0,
            **dict.fromkeys(("stalls_l3_miss", "stalls_l2_miss", "stalls_l1d_miss"), 0.8 * waiting)}


class Lab(Case):
    """Tests write the input `in`, and read the schedule `plan`."""

    def write(self, pages, page_size=PAGE):
        """A CSV file with one sample a millisecond, and no period."""
        rows = (f"{i * MS},{BASE + page * page_size + 8}\n" for i, page in enumerate(pages))
        (self.dir / "in").write_text("time_ns,address\n" + "".join(rows))

    def forge(self, samples, counters=(), period=1, page_size=PAGE, unit="misses", scans=()):
        """A trace of loads (time, page) and stores (time, page, "store"), which begins at time 0.

        `counters` are (time, {name: value so far}), with cpu_ns among them. `scans` are (time, the
        resident pages in order) of one mapping of 256 pages.
        """
        streams = [{"event": name, "unit": name, "threshold": 0, "role": "access"}
                   for name in (unit, "stores")]
        header = {"source": "pebs", "streams": streams, "columns": [0, 1, 3, 6, 11, 13],
                  "tsc": {"hz": 10**9, "start": 0}}
        events = [(0, json.dumps({"kind": "snapshot", "time": 0, "values": {}}))]
        for time, pages in scans:
            ends = [-(BASE // PAGE), *(page + 1 for page in pages)]
            resident = [n for page, end in zip(pages, ends) for n in (page - end, 1, 0)]
            events.append((time, json.dumps({
                "kind": "scan", "time": time, "pid": 1, "tid": 1, "resident": resident,
                "mappings": [[BASE, 256 * PAGE, 3, False, 0, 0, ""]]})))
        for time, counts in counters:
            values = {name: int(value) if name == "cpu_ns" else
                      {"value": int(value), "enabled_ns": time, "running_ns": time}
                      for name, value in counts.items()}
            events.append((time, json.dumps({"kind": "counters", "time": time, "values": values})))
        for time, page, *store in samples:
            events.append((time, f"{time} {BASE + page * page_size + 8} 0 1 1 0 {period} 0 0 0 0 "
                                 f"{1 + len(store)} 0 {len(store)}"))
        lines = [json.dumps(header), *(line for _, line in sorted(events, key=lambda e: e[0]))]
        self.call(BUILD / "tools/forge", "in", input="\n".join(lines) + "\n")

    def simulate(self, *options):
        return self.analyze(*options, input="in")

    def moves(self, *options):
        """Returns the schedule's steps as (milliseconds, [(verb, page...)...])."""
        self.simulate(*options, "--schedule", "plan")
        return [(round(time / MS, 4), [(verb, *pages) for verb, pages in lines])
                for time, lines in read_schedule(self.dir / "plan")[1]]

    def changes(self, *options):
        """Returns the pages that start fast, and each move as (milliseconds, verb, page)."""
        lines = [(time, verb, page) for time, step in self.moves(*options)
                 for verb, *pages in step for page in pages]
        return ([page for _, verb, page in lines if verb == "start"],
                [line for line in lines if line[1] != "start"])

    def placements(self, times):
        """Yields the fast pages at each of the times, checking the schedule's moves and capacity."""
        settings, steps = read_schedule(self.dir / "plan")
        capacity = int(settings["capacity"][0]) // int(settings["page-size"][0])
        steps.reverse()
        fast = set()
        for time in times:
            while steps and steps[-1][0] <= time:
                for verb, pages in steps.pop()[1]:
                    enters = verb in ("start", "fast")
                    self.assertTrue(all((page in fast) != enters for page in pages))
                    (fast.update if enters else fast.difference_update)(pages)
                    self.assertLessEqual(len(fast), capacity)
            yield fast
