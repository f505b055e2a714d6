"""The effects that the papers report, on traces made to provoke them."""
import json
import random

from lab import MS, Lab, counters, memory_bound
from support import MIB, main


class Effects(Lab):
    def rows(self, *options):
        rows = {row["policy"]: row for row in self.simulate(*options)["policies"]}
        for name, row in rows.items():
            print(f"\n  {name}: fast share {row['fast_share']:.1%}, slowdown {row['slowdown']:.1%}, "
                  f"{row['promotions']} promotions", end="", flush=True)
        return rows

    def test_pact_favours_the_phase_whose_misses_do_not_overlap(self):
        # Two arrays of 2,000 pages take turns of 100 ms, with equal counts. One array fits.
        draw = random.Random(1)
        self.forge([(i * MS // 10, i // 1000 % 2 * 2000 + draw.randrange(2000)) for i in range(200000)],
                   counters(20, lambda s: memory_bound(4e6, 1 if round(10 * s) % 2 else 10)),
                   period=400)
        rows = self.rows("--policy", "pact,topk,tpp", "--fast", "50%")
        self.assertLess(rows["pact"]["slowdown"], rows["topk"]["slowdown"] / 2)
        self.assertGreater(rows["tpp"]["promotions"], 10 * rows["pact"]["promotions"])

    def test_colloid_wins_only_when_the_fast_tier_is_saturated(self):
        # 3.2 GB/s, nine tenths of it to 16 huge pages of 64. Half of the pages fit.
        draw = random.Random(2)
        self.forge([(i * MS // 10, draw.randrange(16 if draw.random() < 0.9 else 64))
                    for i in range(100000)],
                   counters(10, lambda _: memory_bound(5e7, 10)), period=5000, page_size=2 * MIB)
        for peak, wins in ((3.3, True), (100, False)):
            (self.dir / "m.json").write_text(json.dumps(
                {"fast_gb_per_s": peak, "slow_gb_per_s": 25, "slow_latency_ns": 140}))
            rows = self.rows("--policy", "colloid,hemem,topk", "--page-size", "2M", "--machine", "m.json")
            packing = min(rows["hemem"]["slowdown"], rows["topk"]["slowdown"])
            self.assertEqual(rows["colloid"]["slowdown"] < packing - 0.005, wins)


if __name__ == "__main__":
    main()
