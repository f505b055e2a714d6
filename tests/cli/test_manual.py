"""The manual's links lead somewhere, and the messages that it explains exist."""
import re
import unittest
from pathlib import Path

from support import main

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


class Manual(unittest.TestCase):
    def test_links_lead_to_files_and_headings(self):
        for page in PAGES:
            for name, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
                with self.subTest(page=page.name, link=f"{name}#{anchor}"):
                    target = page.parent / name if name else page
                    self.assertTrue(target.exists() and (not anchor or anchor in anchors(target)))

    def test_the_readme_lists_every_page(self):
        self.assertEqual([page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()], [])

    def test_troubleshooting_quotes_real_messages(self):
        sources = (path for room in ("common", "record", "analyze", "replay") for path in (ROOT / room).rglob("*.c"))
        text = re.sub(r'"\s+"', "", "".join(path.read_text() for path in sources))
        cells = re.findall(r"(?m)^\| (`.*?`) \|", (ROOT / "docs/troubleshooting.md").read_text())
        quoted = re.findall(r"`(.*?)`", " ".join(cells))
        self.assertGreater(len(quoted), 20)
        self.assertEqual([words for words in quoted if words not in text], [])


if __name__ == "__main__":
    main()
