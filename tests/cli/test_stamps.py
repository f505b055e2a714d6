"""The stamps, anchors and alignments of an exported schedule, from traces worked out by hand."""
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

    def schedule_of(self, events, *options):
        self.call(BUILD / "tools/forge", "in", input="\n".join([json.dumps(HEADER), *events]) + "\n")
        self.call(ANALYZE, "in", "--schedule", "plan", *options)
        return (self.dir / "plan").read_text().splitlines()

    def test_only_a_whole_run_gives_its_cpu_time(self):
        def recorded(*ends):
            events = [observation(0, "snapshot", values={}),
                      observation(10, "map", pid=1, tid=1, mapping=[BASE, MIB, 3, False, 0, 0, ""]),
                      sample(100, 0, True), sample(500, 0, False),
                      observation(1000, "counters", values={"cpu_ns": 500 * MS}),
                      *(observation(1000, "end", values=end) for end in ends)]
            lines = self.schedule_of(events, "--policy", "first-touch", "--fast", "4K")
            return [line for line in lines if line.startswith("recorded-cpu")]

        self.assertEqual(recorded({"status": 0}), ["recorded-cpu 500000000ns"])
        self.assertEqual([recorded({"status": 130}), recorded({}), recorded()], [[], [], []])

    def alignments(self, bases, first_touches):
        """Maps a MiB at each base and touches one page of it, all counted in pages from BASE."""
        events = [observation(0, "snapshot", values={})]
        for ms, (base, touched) in enumerate(zip(bases, first_touches), 1):
            mapping = [BASE + base * PAGE, MIB, 3, False, 0, 0, ""]
            events += [observation(ms, "map", pid=1, tid=1, mapping=mapping),
                       sample(ms, touched, True), sample(ms, touched, False)]
        lines = self.schedule_of(events, "--policy", "first-touch", "--fast", "4K")
        return [word for line in lines for word in line.split() if word.startswith("alignment=")]

    def test_regions_that_are_first_touched_at_a_boundary_are_aligned(self):
        bases = 1001, 2002, 3003, 4000
        self.assertEqual(self.alignments(bases, (1004, 2004, 3004, 4000)), ["alignment=16384"] * 4)
        self.assertEqual(self.alignments(bases, bases), [])
        self.assertEqual(self.alignments((1003, 2003, 3003), (1004, 2004, 3004)), [])

    def test_a_start_goes_back_to_the_scan_before_it_if_it_had_room_there(self):
        mapping = [BASE, MIB, 3, False, 0, 0, ""]
        events = [observation(0, "snapshot", values={}), observation(1, "map", pid=1, tid=1, mapping=mapping)]
        # Two pages fit. Page 2 is touched before page 0 is known to have gone.
        for page, resident in enumerate(((0, 1), (0, 2), (1, 2))):
            events += [sample(100 * page + 10, page, True), sample(100 * page + 20, page, False),
                       observation(100 * page + 100, "scan", pid=1, tid=1, mappings=[mapping],
                                   resident=[BASE // PAGE + resident[0], resident[1], 0])]
        lines = self.schedule_of(events, "--policy", "first-touch", "--fast", "8K")
        self.assertEqual([line for line in lines if line.startswith(("step", "start", "free"))],
                         ["step wall=0ns", "start 0 0x0 0x1000",
                          "step wall=100000000ns", "start 0 0x1000 0x1000",
                          "step wall=300000000ns", "free 0 0x0 0x1000", "start 0 0x2000 0x1000"])


if __name__ == "__main__":
    main()
