"""Page sizes of hugetlb, whose pool a test may fill only in a machine of its own."""
from pathlib import Path

from support import BUILD, Case, main

GUEST = Path(__file__).resolve().parent / "run"


class PageSizes(Case):
    def test_every_kind_of_page(self):
        script = 'echo 4 >/proc/sys/vm/nr_hugepages && exec "$0" 2>&1'
        unit_test = BUILD / "tests" / "unit" / "record-page_sizes"
        done = self.call(GUEST, "--", "sh", "-c", script, unit_test, cwd=BUILD, timeout=500)
        self.assertIn("OK ] a_hugetlb_page_has_the_size_of_its_pool", done.stdout)


if __name__ == "__main__":
    main()
