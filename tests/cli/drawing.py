"""What the tests of figures and of the report share: a trace that has data for them all, and shards."""
import json
import os
import random
import re

from support import ANALYZE, BUILD, MIB, PAGE, Case

BASE = 0x7F0000000000
MS = 10**6
HOSTILE = "=a_b `touch ran` '.system('touch ran').' \"<script>alert(1)</script>\" 5% @x @width {{a}} $#&^~\n\\"
NO_GNUPLOT = {**os.environ, "PATH": "/none"}
# perf_mem_data_src of a load that hit L3, local DRAM and remote DRAM.
L3, DRAM, REMOTE = (2 | (2 | level) << 5 for level in (0x40, 0x80, 0x100))
LATENCY = {L3: 40, DRAM: 200, REMOTE: 600}


def with_program(folder, name, script):
    """Returns an environment in which that shell script stands in for a program."""
    (folder / "bin").mkdir(exist_ok=True)
    (folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / "bin" / name).chmod(0o755)
    return {**os.environ, "PATH": f"{folder}/bin:{os.environ['PATH']}"}


class Literal(float):
    """A number that keeps its spelling, on which a shard's checksum depends."""

    def __new__(cls, text):
        number = super().__new__(cls, text)
        number.text = text
        return number


def spelt(value):
    if isinstance(value, dict):
        return "{" + ",".join(f'"{key}":{spelt(item)}' for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(spelt, value)) + "]"
    if isinstance(value, Literal):
        return value.text
    return re.sub(r"(?<=\\u)....", lambda digits: digits[0].upper(), json.dumps(value))


class Drawing(Case):
    def forge(self, path="in", name="known", nr_samples=3000, nr_snapshots=30, replay=None, others=0):
        """Timer samples over 3 s, on two stretches of 256 pages a terabyte apart.

        Every fourth is on the far one. The rest are on the near one's first 16 pages for half
        the run, and then on its last 16. The near one is on node 0, and the far one on node 1.
        """
        header = {"source": "timer", "name": name, "command": ["prog", name],
                  "streams": [{"event": "task-clock", "unit": "nanoseconds", "threshold": 0,
                               "role": "access"}],
                  "columns": [0, 1, 3, 6, 7, 8, 9, 13], "tsc": {"hz": 10**9, "start": 0},
                  **({"replay": replay} if replay else {})}
        rng, events = random.Random(1), []
        for i in range(nr_snapshots):
            time = i * 3000 * MS // nr_snapshots
            stat = {"anon": (90 if i == 7 else 1 + i % 5) * MIB, "file": 3 * MIB}
            events.append((time, json.dumps({"kind": "snapshot", "time": time,
                                             "values": {"memory.stat": stat, "other_processes": others}})))
        for i in range(nr_samples):
            time = i * 3000 * MS // nr_samples
            near = rng.randrange(16) + (240 if 2 * i >= nr_samples else 0)
            page = near if i % 4 else (1 << 28) + i // 4 % 256
            source = (L3, DRAM, REMOTE)[i % 3]
            events.append((time, f"{time} {BASE + page * PAGE} 0 1 1 0 {MS} {LATENCY[source]} "
                                 f"{source} {1 if i % 4 else 2}"))
        lines = [json.dumps(header), *(line for _, line in sorted(events, key=lambda e: e[0]))]
        self.call(BUILD / "tools/forge", path, input="\n".join(lines) + "\n")

    def sources(self, *arguments):
        """Writes the data, scripts and tables into figs, but draws nothing, which is far quicker."""
        done = self.call(ANALYZE, *arguments, "--plot", "figs", env=NO_GNUPLOT, status=1)
        self.assertIn("not yet drawn: cannot run gnuplot", done.stderr)
        return done

    def draw(self, *names):
        for name in names:
            self.assertEqual(self.call("gnuplot", f"{name}.gp", cwd=self.dir / "figs").stderr, "")

    def seal(self, shard):
        """Writes the file `shard` with a checksum that fits it."""
        shard = {key: value for key, value in shard.items() if key != "checksum"}
        digest = re.search("[0-9a-f]{16}", self.call("xxhsum", "-H3", "-", input=spelt(shard)).stdout)[0]
        (self.dir / "shard").write_text(spelt({**shard, "checksum": f"xxh3:{digest}"}))

    def blocks(self, name):
        """Returns a figure's data as blocks of rows, with None for what is unknown."""
        text = (self.dir / "figs" / f"{name}.dat").read_text()
        return [[[None if word == "NaN" else float(word) for word in line.split()]
                 for line in block.splitlines() if not line.startswith("#")]
                for block in text.split("\n\n\n")]
