"""Traces with very many mappings and processes."""
import json

from support import ANALYZE, BUILD, PAGE, Case, cap_memory, main

TOP = 1 << 40


def event(kind, pid, **details):
    return json.dumps({"kind": kind, "time": 1, "pid": pid, "tid": pid, **details})


def merged(count):
    """Mappings of a page, each reported as the kernel merges it with all those before."""
    return [event("map", 1, mapping=[TOP - n * PAGE, n * PAGE, 3, False, 0, 0, ""]) for n in range(1, count + 1)]


class Spaces(Case):
    def forge(self, events):
        header = {"source": "pebs", "columns": [0, 1, 3, 6, 11, 13], "tsc": {"hz": 10**9, "start": 0},
                  "streams": [{"event": "misses", "unit": "misses", "threshold": 0, "role": "access"}]}
        sample = f"2 {TOP - 8} 0 1 1 0 1 0 0 0 0 1 0 0"
        self.call(BUILD / "tools/forge", "trace.zst", input="\n".join([json.dumps(header), *events, sample, ""]))

    def test_merged_mappings_are_told_apart(self):
        self.forge(merged(20000))
        self.assertEqual([int(row["start"], 16) for row in self.dump("mappings")],
                         [TOP - n * PAGE for n in range(1, 20001)])

    def test_forks_cannot_multiply_the_mappings_without_end(self):
        self.forge([*merged(5000), *(event("fork", pid, parent=1) for pid in range(2, 5000))])
        self.refused(ANALYZE, "trace.zst", preexec_fn=cap_memory,
                     status=1, cause="too many processes and mappings", remedy="--end")

    def test_a_child_has_only_what_its_parent_had_at_the_fork(self):
        passing = [event("map", 1, mapping=[TOP // 2, n * PAGE, protection, False, 0, 0, ""])
                   for n in range(1, 3000) for protection in (3, 0)]
        children = [line for pid in range(2, 5000) for line in (event("fork", pid, parent=1), event("exit", pid))]
        self.forge([*merged(1), *passing, *children])
        rows = [(int(row["pid"]), int(row["start"], 16)) for row in self.dump("mappings") if row["pid"] != "1"]
        self.assertEqual(rows, [(pid, TOP - PAGE) for pid in range(2, 5000)])


if __name__ == "__main__":
    main()
