"""The fuzz targets hold their parsers to the contracts on the seeds, and the seeds are sound."""
import sys
from pathlib import Path

from support import BUILD, Case, main

sys.path.append(str(Path(__file__).resolve().parents[1] / "fuzz"))
from seeds import write_seeds


class Targets(Case):
    def test_each_on_its_seeds(self):
        write_seeds(BUILD, self.dir)
        targets = sorted((BUILD / "fuzz").iterdir())
        self.assertEqual([target.name for target in targets], sorted(seeds.name for seeds in self.dir.iterdir()))
        for target in targets:
            with self.subTest(target.name):
                done = self.call(target, *(self.dir / target.name).iterdir())
                self.assertNotIn("damaged", done.stderr)


if __name__ == "__main__":
    main()
