"""lru, belady, interleave and soar: by hand, and against other implementations."""
import os
import random
import re
import struct

from lab import MS, Lab
from support import PAGE, main, shared_data


def next_uses(pages):
    """For each access, the position of its page's next, or the length of the trace."""
    seen, uses = {}, []
    for position in reversed(range(len(pages))):
        uses.append(seen.get(pages[position], len(pages)))
        seen[pages[position]] = position
    return uses[::-1]


def miss_ratio(policy, pages, capacity):
    """Brute force: evicts the page with the lowest rank."""
    ranks = range(len(pages)) if policy == "lru" else [-use for use in next_uses(pages)]
    held, misses = {}, 0
    for page, rank in zip(pages, ranks):
        if page not in held:
            misses += 1
            if len(held) == capacity:
                del held[min(held, key=held.get)]
        held[page] = rank
    return misses / len(pages)


def made_up_traces():
    draw = random.Random(1)
    zipf = draw.choices(range(2000), [1 / rank**0.99 for rank in range(1, 2001)], k=10000)
    scan = list(range(150)) * 30
    return {"zipf": zipf, "scan": scan, "both": [page for pair in zip(zipf, scan) for page in pair]}


class DemandPaging(Lab):
    TRACE = [0, 1, 2, 0, 1, 3, 0, 3]

    def test_lru_by_hand(self):
        # Two pages fit. Least recent first:  0 | 0 1 | 1 2 | 2 0 | 0 1 | 1 3 | 3 0 | a hit
        self.write(self.TRACE)
        self.assertEqual(self.moves("--policy", "lru", "--fast", "8K"),
                         [(0, [("fast", 0)]), (1, [("fast", 1)]),
                          (2, [("slow", 0), ("fast", 2)]), (3, [("slow", 1), ("fast", 0)]),
                          (4, [("slow", 2), ("fast", 1)]), (5, [("slow", 0), ("fast", 3)]),
                          (6, [("slow", 1), ("fast", 0)])])

    def test_belady_by_hand(self):
        # 2 evicts 1, which is needed after 0. Then 1 evicts 2, and 3 evicts 1: neither returns.
        self.write(self.TRACE)
        self.assertEqual(self.moves("--policy", "belady", "--fast", "8K"),
                         [(0, [("fast", 0)]), (1, [("fast", 1)]), (2, [("slow", 1), ("fast", 2)]),
                          (4, [("slow", 2), ("fast", 1)]), (5, [("slow", 1), ("fast", 3)])])
        row = self.simulate("--policy", "belady", "--fast", "8K")["policies"][0]
        self.assertEqual((row["scoring"], row["fast_share"]), ("bound", 3 / 8))

    def test_a_known_footprint_fills_free_room(self):
        self.write(self.TRACE)
        for row in self.simulate("--policy", "lru,belady", "--footprint", "32K",
                                 "--fast", "32K")["policies"]:
            self.assertEqual((row["fast_share"], row["promotions"]), (1, 0))

    def compare(self, name, pages, other, delta):
        self.write(pages)
        sizes = ",".join(str(size * PAGE) for size in (1, 10, 149, 150, 500))
        rows = self.simulate("--policy", "lru,belady", "--fast", sizes)["policies"]
        self.assertEqual(len(rows), 10)
        for row in rows:
            policy, capacity = row["policy"], row["fast_bytes"] // PAGE
            self.assertAlmostEqual(1 - row["fast_share"], other(policy, pages, capacity),
                                   delta=delta, msg=f"{policy} on {name} with {capacity} pages")

    def test_against_brute_force(self):
        for name, pages in made_up_traces().items():
            self.compare(name, pages, miss_ratio, 1e-6)

    def cachesim(self, policy, pages, capacity):
        """In its oracleGeneral format: time, object, size, and the next access or -1."""
        records = (struct.pack("<IQIq", i, page + 1, 1, use + 1 if use < len(pages) else -1)
                   for i, (page, use) in enumerate(zip(pages, next_uses(pages))))
        (self.dir / "in.oracleGeneral").write_bytes(b"".join(records))
        done = self.call(os.environ["PACT_CACHESIM"], "in.oracleGeneral", "oracleGeneral", policy,
                         capacity, "--ignore-obj-size", 1)
        return float(re.search(r"miss ratio (\d\.\d{4})", done.stdout)[1])

    def against_cachesim(self, traces):
        if not os.environ.get("PACT_CACHESIM"):
            self.skipTest("PACT_CACHESIM does not name libCacheSim's cachesim")
        for name, pages in traces.items():
            self.compare(name, pages, self.cachesim, 0.0000501)

    def test_against_libcachesim(self):
        self.against_cachesim(made_up_traces())

    def test_against_libcachesim_on_real_traces(self):
        traces = {}
        for path in sorted(shared_data("traces").glob("*.csv")):
            numbers = {}
            traces[path.name] = [
                numbers.setdefault((row["pid"], int(row["address"], 0) // PAGE), len(numbers))
                for row in self.dump("samples", input=path) if 0 < int(row["address"], 0) < 2**56]
        self.assertTrue(traces)
        self.against_cachesim(traces)


class Interleave(Lab):
    def test_by_hand(self):
        # Turns go by address, whatever the order of arrival: even pages are fast while they fit.
        self.write(reversed(range(8)))
        self.assertEqual(self.changes("--policy", "interleave", "--fast", "12K"), ([2, 4, 6], []))
        # Three to one: all but 3 and 7.
        self.assertEqual(self.changes("--policy", "interleave:fast=3", "--fast", "100%"),
                         ([0, 1, 2, 4, 5, 6], []))


class Soar(Lab):
    """Without mappings, pages 0, 512 and 1024 lie in different objects."""

    def counters(self, *seconds):
        """A reading after each second, for which (share of cycles stalled, AOL) is given."""
        totals, readings = {}, []
        for second, (stalled, aol) in enumerate(seconds, 1):
            for name, count in dict(cpu_ns=1e9, cycles=2e9, stalls_l3_miss=2e9 * stalled,
                                    llc_misses=5e6, offcore_demand_rd=5e6, oro_demand_rd=5e6 * 200,
                                    oro_cycles_with_demand_rd=5e6 * aol).items():
                totals[name] = totals.get(name, 0) + count
            readings.append((second * 1000 * MS, dict(totals)))
        return readings

    def chosen(self, fast="4K"):
        starts, moves = self.changes("--policy", "soar", "--fast", fast)
        self.assertEqual(moves, [])
        return sorted(starts)

    def test_by_hand(self):
        # Each block of 16 samples has 8 on an object of four pages, 6 on one of two and 2 on
        # another of two: 2, 3 and 1 a page. The second fits whole, and half of the first.
        self.write(([1024, 1025] + [0, 1, 2, 3] * 2 + [512, 513] * 3) * 32)
        self.assertEqual(self.chosen("16K"), [0, 1, 512, 513])
        report = self.simulate("--policy", "soar", "--fast", "16K")
        row = report["policies"][0]
        self.assertEqual((row["scoring"], row["fast_share"]), ("held-out", (4 + 6) / 16))
        self.assertIn("stand in for its objects", str(report))
        self.assertIn("ranks by samples per byte", str(report))

    def test_it_does_not_study_the_blocks_that_score_it(self):
        self.write(([0] * 10 + [512] * 10) * 16)
        self.assertEqual(self.chosen(), [0])
        self.assertEqual(self.simulate("--policy", "soar")["policies"][0]["fast_share"], 0)

    def test_slowdown_outweighs_samples(self):
        # Page 0 has the first second and three times the samples; page 512 has the next. Above an
        # AOL of 80 nothing is corrected, and a second is worth stalls / (0.87 + 24.67 / AOL):
        # 0.5 / 1.144 = 0.437 for page 0; for page 512, 0.45 or 0.42 over 0.993: 0.453 or 0.423.
        samples = [(i * MS, 0) for i in range(720)] + [((1000 + i) * MS, 512) for i in range(240)]
        self.forge(samples)
        self.assertEqual(self.chosen(), [0])
        self.forge(samples, self.counters((0.5, 90), (0.45, 200)))
        self.assertEqual(self.chosen(), [512])
        self.forge(samples, self.counters((0.5, 90), (0.42, 200)))
        self.assertEqual(self.chosen(), [0])

    def test_low_aol_discounts_the_most_sampled_object(self):
        # The shares are 0.75 and 0.25. At an AOL of 50 the first is divided by 4: 0.19.
        samples = [(i * MS, 0 if i % 4 else 512) for i in range(640)]
        self.forge(samples, self.counters((0.5, 50)))
        self.assertEqual(self.chosen(), [512])
        self.forge(samples, self.counters((0.5, 90)))
        self.assertEqual(self.chosen(), [0])


if __name__ == "__main__":
    main()
