"""Record, analyze and replay on two nodes, with the workload itself as the witness."""
import unittest

from guest import Job, boot, shell
from support import ANALYZE, PAGE, RECORD, REPLAY, WORKLOADS, main

PAGE_SIZES = "4K", "2M"


def pipeline(page_size):
    workload = shell(WORKLOADS / "hotcold", 200, 5)
    return Job(f"""set -e
        {shell(RECORD)} -- {workload} >recorded
        {shell(ANALYZE)} trace.zst --policy topk --fast 20% --page-size {page_size} \\
            --schedule plan --json >analysis
        {shell(REPLAY)} plan --stats stats -- {workload} >replayed""")


class Pipeline(unittest.TestCase):
    def test_hot_pages_end_up_fast_within_the_capacity(self):
        for page_size, result in boot({size: pipeline(size) for size in PAGE_SIZES}).items():
            with self.subTest(page_size):
                self.assertEqual(result.status, 0, result.stderr)
                seen, row = result.json("replayed"), result.json("analysis")["policies"][0]
                hot_share = seen["hot_on_node0"] * PAGE / seen["hot_bytes"]
                fullness = seen["on_node0"] * PAGE / row["fast_bytes"]
                print(f"{page_size}: {hot_share:.1%} of the hot pages are fast, in {fullness:.1%} "
                      f"of the capacity\n{result.stderr}", flush=True)
                self.assertGreaterEqual(hot_share, 0.9)
                self.assertLessEqual(fullness, 1.05)


if __name__ == "__main__":
    main()
