"""What the tests of pact-replay share, here and in the guest."""
import json

from support import REPLAY, WORKLOADS, Case

KINDS = ("setup", "promotions", "demotions")


def schedule(*lines, capacity="64M", page="4K"):
    return "\n".join(["pact-schedule 1", f"page-size {page}", f"capacity {capacity}", *lines, "end\n"])


def scripted(script):
    """Returns the command for a script of tests/workloads/scripted.c, with commas between lines."""
    return [WORKLOADS / "scripted", *(line.strip() for line in script.split(","))]


def outcomes(stats, kind="moves"):
    """Returns the outcomes that occurred, having checked that all the counts add up."""
    found = {}
    for name in (*KINDS, "moves"):
        counts = stats[name]
        ended = {key: counts[key] for key in ("moved", "already_there")} | counts["failures"]
        assert sum(ended.values()) == counts["planned"], counts
        assert sum(counts["failures"].values()) == counts["failed"], counts
        found[name] = {key: count for key, count in ended.items() if count}
    assert sum(stats[name]["planned"] for name in KINDS) == stats["moves"]["planned"], stats
    return found[kind]


class ReplayCase(Case):
    def write(self, text):
        (self.dir / "plan").write_bytes(text if isinstance(text, bytes) else text.encode())

    def rehearse(self, text, command, *options, **keywords):
        self.write(text)
        self.done = self.call(
            REPLAY, "plan", "--dry-run", "--stats", "stats.json", *options, "--", *command, **keywords
        )
        return json.loads((self.dir / "stats.json").read_text())
