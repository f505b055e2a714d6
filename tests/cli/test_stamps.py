"""The stamps and anchors of an exported schedule, from a trace worked out by hand."""
import json

from support import ANALYZE, BUILD, MIB, PAGE, Case, main

BASE, MS = 0x7F0000000000, 10**6
HEADER = {
    "source": "timer", "columns": [0, 1, 3, 6, 13], "tsc": {"hz": 10**9, "start": 0},
    "streams": [{"event": "a", "unit": "loads", "threshold": 0, "role": "access"},
                {"event": "b", "unit": "faults", "threshold": 0, "role": "first-touch"}],
}


def sample(ms, page, is_touch):
    return f"{ms * MS} {BASE + page * PAGE} 0 1 1 0 1 0 0 0 0 0 0 {int(is_touch)}"


def observation(ms, kind, **fields):
    return json.dumps({"kind": kind, "time": ms * MS, **fields})


class Stamps(Case):
    def test_sweeps_are_anchors_and_a_shared_counter_is_scaled(self):
        # Half a CPU, and 3 million instructions a millisecond, counted for a third of the time.
        counters = {"cpu_ns": 500 * MS,
                    "instructions": {"value": 10**9, "enabled_ns": 3 * MS, "running_ns": MS}}
        lines = [
            json.dumps(HEADER),
            observation(0, "snapshot", values={}),
            observation(10, "map", pid=1, tid=1, mapping=[BASE, MIB, 3, False, 0, 0, ""]),
            *(sample(100 + page, page, True) for page in range(10)),
            *(sample(200 + 30 * i, page, True) for i, page in enumerate((90, 40, 70, 20, 60, 30))),
            *(sample(400 + page, page, True) for page in range(10)),
            sample(500, 0, False),
            observation(1000, "counters", values=counters),
        ]
        self.call(BUILD / "tools/forge", "in", input="\n".join(lines) + "\n")
        self.call(ANALYZE, "in", "--policy", "first-touch", "--fast", "4K", "--schedule", "plan")
        stamped = [line for line in (self.dir / "plan").read_text().splitlines() if "cpu=" in line]
        self.assertEqual(stamped[:2], ["mapped 0 cpu=5000000ns instructions=30000000",
                                       "touched 0 0x9000 cpu=54500000ns instructions=327000000"])
        self.assertTrue(stamped[2:])
        for line in stamped[2:]:
            wall = int(line.removeprefix("step wall=").partition("ns")[0])
            self.assertEqual(line, f"step wall={wall}ns cpu={wall // 2}ns instructions={3 * wall}")


if __name__ == "__main__":
    main()
