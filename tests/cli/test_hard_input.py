"""Files that are damaged, or small and made to demand much. DAMAGED_TRACES sets how many of the first."""
import json
import os
import random
import struct
import sys

from support import ANALYZE, BUILD, MIB, REPLAY, Case, cap_memory, main
from test_format import CHUNK, CONSTANT, HEADER, INDEX, JSON_PART, SYNC, TEXT, read_blocks, run, xxh32

HEAD = {"source": "pebs", "columns": [0, 1, 3, 6], "tsc": {"hz": 10**9, "start": 0},
        "streams": [{"event": "e", "unit": "misses", "threshold": 0, "role": "access"}]}


def block(kind, sequence, text, *, constants=(), samples=0, last=0, copies=1):
    frames = run(["zstd", "-c"], text) * copies
    parts = [struct.pack("<BBBBIQ", JSON_PART, 0, TEXT, 0, len(frames) // copies, len(text))] * copies
    parts += [struct.pack("<BBBBIQ", column, 0, CONSTANT, 0, 0, value) for column, value in constants]
    head = struct.pack("<II8sBBBBIIQQI", 0x184D2A5A, 44 + 16 * len(parts), SYNC, 1, kind, 0, len(parts),
                       sequence, samples, 0, last, xxh32(frames)) + b"".join(parts)
    return head + struct.pack("<I", xxh32(head)) + frames


def trace(*chunks, header=HEAD):
    return block(HEADER, 0, json.dumps(header).encode()) + b"".join(chunks) + block(INDEX, len(chunks) + 1, b"")


def piped_perf_data(record, count):
    """Of an event that samples the thread, the time and the address."""
    attr = struct.pack("<IIQQQQQ", 4, 64, 0x1234, 1, 0b1110, 0, 1 << 18).ljust(64, b"\0")
    first = struct.pack("<IHHIIQQ", 9, 2, 32, 1, 1, 5, 4096)
    packed = run(["zstd", "-c"], first + record * count)
    pieces = (packed[at:at + 60000] for at in range(0, len(packed), 60000))
    return (b"PERFILE2" + struct.pack("<QIHH", 16, 64, 0, 72) + attr +
            b"".join(struct.pack("<IHH", 81, 0, 8 + len(piece)) + piece for piece in pieces))


class Demands(Case):
    def refuses(self, data, cause):
        self.assertLess(len(data), MIB / 8)
        (self.dir / "in").write_bytes(data)
        self.refused(ANALYZE, "in", status=1, cause=cause, preexec_fn=cap_memory)

    def warnings(self, data):
        (self.dir / "in").write_bytes(data)
        return self.call(ANALYZE, "in", "--dump", "samples", preexec_fn=cap_memory).stderr

    def test_json_out_of_proportion_to_the_trace(self):
        objects = b'{"kind":"clock","time":0,"values":{"a":[' + b"{}," * 8_000_000 + b"0]}}\n"
        self.refuses(trace(block(CHUNK, 1, objects)), "more JSON than the limit")
        self.refuses(block(HEADER, 0, objects), "more JSON than the limit")
        programs = (b'{"kind":"exec","time":0,"program":"%d%s"}\n' % (i, b"x" * 16 * MIB) for i in range(5))
        self.refuses(trace(*(block(CHUNK, i + 1, text) for i, text in enumerate(programs))), "more JSON")

    def test_a_real_scan_that_compresses_as_well_still_opens(self):
        mappings = [[4096, 4096, 3, False, 0, 0, "/" + "x" * 70 * MIB]]
        scan = {"kind": "scan", "time": 0, "pid": 1, "tid": 1, "mappings": mappings, "resident": [1, 1, 0]}
        self.call(BUILD / "tools/forge", "trace.zst", input=f"{json.dumps(HEAD)}\n{json.dumps(scan)}\n")
        self.call("zstd", "-t", "trace.zst")
        self.assertAlmostEqual((self.dir / "trace.zst").stat().st_size, (70 * MIB / 16 - 2**22) / 16, delta=1000)
        self.assertEqual(self.call(ANALYZE, "trace.zst", "--dump", "samples").stderr, "")

    def test_impossible_chunks_are_left_out(self):
        samples = {"constants": [(1, 4096), (6, 1)]}
        self.assertEqual(self.warnings(trace(block(CHUNK, 1, b"", samples=3, **samples))), "")
        for name, data in {
            "too many samples": trace(block(CHUNK, 1, b"", samples=2**32 - 1, **samples)),
            "a part twice": trace(block(CHUNK, 1, b"", copies=2)),
            "past 2^64 ns": trace(block(CHUNK, 1, b"", last=2**63), header={**HEAD, "tsc": {"hz": 1000, "start": 0}}),
        }.items():
            with self.subTest(name):
                self.assertIn("damaged at byte", self.warnings(data))

    def test_endless_damage_is_given_up(self):
        self.assertIn("damaged in 1000 places", self.warnings(trace((bytes(8) + SYNC) * 2000)))

    def test_perf_events_that_all_wait_for_each_other(self):
        sample = struct.pack("<IHHIIQQ", 9, 2, 32, 1, 1, 5, 4096)
        exit_ = struct.pack("<IHHIIIIQIIQ", 4, 0, 48, 1, 1, 1, 1, 5, 1, 1, 5)
        self.refuses(piped_perf_data(sample, 2**22), "more than 4,194,304 events are out of time order")
        self.refuses(piped_perf_data(exit_, 2**20 + 1), "more than 1,048,577 events are out of time order")

    def test_endless_files(self):
        (self.dir / "in.csv").write_text("address\n4096\n")
        self.refused(ANALYZE, "/dev/zero", status=1, cause="not a format", preexec_fn=cap_memory)
        self.refused(ANALYZE, "in.csv", "--machine", "/dev/zero", status=2, cause="limit of 1 MiB",
                     preexec_fn=cap_memory)
        self.refused(REPLAY, "/dev/zero", "--dry-run", "--", "true", status=125, cause="not a schedule",
                     preexec_fn=cap_memory)

    def test_a_long_stream_is_read_whole(self):
        rows = "".join(f"{4096 * (1 + i % 7)},{'x' * 100}\n" for i in range(30000))
        report = json.loads(self.call(ANALYZE, "-", "--json", input="address,note\n" + rows).stdout)
        self.assertEqual(report["trace"]["samples"], 30000)


class Damage(Case):
    def test_no_sample_is_lost_without_a_warning(self):
        self.record(sys.executable, "-c", "import time\nfor _ in range(3): sum(range(300000)); time.sleep(0.6)",
                    options=["--frequency", 5000])
        whole = (self.dir / "trace.zst").read_bytes()
        blocks = list(read_blocks(whole))
        (header,) = blocks[0].parts[JSON_PART]
        is_access = [stream["role"] == "access" for stream in header["streams"]]
        counts = [sum(is_access[stream] for stream in it.parts.get(13, [0] * it.count)) for it in blocks]
        self.assertEqual(self.analyze()["trace"]["samples"], sum(counts))
        self.assertGreater(len(blocks), 3)

        draw = random.Random(1)
        for trial in range(int(os.environ.get("DAMAGED_TRACES", 40))):
            data = bytearray(whole)
            places = draw.sample(range(1, len(data)), draw.choice((1, 1, 3)))
            if trial % 2:
                del data[places[0]:]
                kept = [it.end <= len(data) for it in blocks]
            else:
                for place in places:
                    data[place] ^= 1 << draw.randrange(8)
                kept = [not any(it.offset <= place < it.end for place in places) for it in blocks]
            (self.dir / "in").write_bytes(data)
            done = self.call(ANALYZE, "in", "--json", status=None, timeout=60)
            with self.subTest(trial=trial, places=places):
                if not kept[0] and trial % 2 == 0:
                    self.assertEqual(done.returncode, 1)
                    self.assertRegex(done.stderr, "error: .*(header is damaged|not a format)")
                    continue
                self.assertEqual(done.returncode, 0, done.stderr)
                self.assertRegex(done.stderr, "warning: the trace is (damaged|truncated)")
                report = json.loads(done.stdout)["trace"]
                self.assertEqual((report["samples"], report["truncated"]),
                                 (sum(count for count, is_kept in zip(counts, kept) if is_kept), True))


if __name__ == "__main__":
    main()
