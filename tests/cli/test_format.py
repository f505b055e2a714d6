"""A trace reader written from docs/formats.md alone, checked against a fresh recording."""
import collections
import itertools
import json
import re
import struct
import subprocess
import sys

import support

HEADER, CHUNK, INDEX = range(3)
TEXT, CONSTANT, PLANES, DELTA_PLANES, LOOKUP = range(5)
JSON_PART = 128
SYNC = bytes.fromhex("89 50 41 43 54 0D 0A 1A")
Sample = collections.namedtuple(
    "Sample",
    "time address ip pid tid cpu period latency data_source node page_size operation origin stream",
)
Block = collections.namedtuple("Block", "offset end kind sequence count first last parts")


def run(command, data):
    return subprocess.run(command, input=data, capture_output=True, check=True).stdout


def xxh32(data):
    return int(run(["xxhsum", "-H0"], data).split()[0], 16)


def require(condition, what):
    if not condition:
        raise ValueError(f"wrong {what}")


def decode_part(encoding, width, base, plain, count):
    if encoding == TEXT:
        require(len(plain) == base, "length of text")
        return [json.loads(line) for line in plain.splitlines()]
    if encoding == CONSTANT:
        return [base] * count
    if encoding == LOOKUP:
        indexes = decode_part(PLANES, width, 0, plain[:width * count], count)
        entries = list(itertools.accumulate(decode_part(PLANES, 8, 0, plain[width * count:], base)))
        return [entries[index] % 2**64 for index in indexes]
    require(len(plain) == width * count, "length of planes")
    codes = [int.from_bytes(plain[i::count], "little") for i in range(count)]
    if encoding == PLANES:
        return [(base + code) % 2**64 for code in codes]
    require(encoding == DELTA_PLANES, "encoding")
    deltas = (-(code + 1) // 2 if code % 2 else code // 2 for code in codes)
    return [(base + total) % 2**64 for total in itertools.accumulate(deltas)]


def read_block(data, offset):
    (magic, length, sync, version, kind, _, nr_parts, sequence, count, first, last,
     frames_checksum) = struct.unpack_from("<II8sBBBBIIQQI", data, offset)
    require((magic, sync, version) == (0x184D2A5A, SYNC, 1), "start of a block")
    (checksum,) = struct.unpack_from("<I", data, offset + length + 4)
    require(checksum == xxh32(data[offset:offset + length + 4]), "checksum")
    frames = end = offset + length + 8
    parts = {}
    for i in range(nr_parts):
        part, _, encoding, width, stored, base = struct.unpack_from(
            "<BBBBIQ", data, offset + 48 + 16 * i)
        plain = run(["zstd", "-dc"], data[end:end + stored]) if stored else b""
        parts[part] = decode_part(encoding, width, base, plain, count)
        end += stored
    require(frames_checksum == xxh32(data[frames:end]), "frames checksum")
    return Block(offset, end, kind, sequence, count, first, last, parts)


def read_blocks(data):
    offset = 0
    while offset < len(data):
        block = read_block(data, offset)
        offset = block.end
        yield block


def samples_of(chunk):
    columns = (chunk.parts.get(i, [0] * chunk.count) for i in range(len(Sample._fields)))
    return [Sample(*values) for values in zip(*columns)]


def resident_pages(scan):
    pages, end = set(), 0
    for gap, count in zip(scan["resident"][0::3], scan["resident"][1::3]):
        pages.update(range(end + gap, end + gap + count))
        end += gap + count
    return pages


# Says where its buffer is, and outlasts the first chunk however fast the machine.
WORKLOAD = """
import ctypes, mmap, os, time
buffer = mmap.mmap(-1, 1 << 20)
buffer.write(bytes(1 << 20))
print(os.getpid(), ctypes.addressof(ctypes.c_char.from_buffer(buffer)), flush=True)
while time.process_time() < 1.2:
    buffer.find(b"x", 0)
os._exit(3)
"""


class Format(support.Case):
    def test_the_examples_of_the_page(self):
        planes = bytes.fromhex("00 20 03 00 03 00")
        self.assertEqual(decode_part(DELTA_PLANES, 2, 1000, planes, 3), [1000, 1400, 1398])
        self.assertEqual(resident_pages({"resident": [16, 2, 0, 1, 1, 1]}), {16, 17, 19})

    def test_a_fresh_recording(self):
        command = [sys.executable, "-c", WORKLOAD]
        done = self.call(support.RECORD, "--", *command, status=None)
        if done.returncode == 125 and "perf_event" in done.stderr:
            self.skipTest("perf_event_open is refused")
        self.assertEqual(done.returncode, 3, done.stderr)
        self.call("zstd", "-t", "trace.zst")
        data = (self.dir / "trace.zst").read_bytes()
        blocks = list(read_blocks(data))
        (header,) = blocks[0].parts[JSON_PART]
        samples = [sample for chunk in blocks[1:-1] for sample in samples_of(chunk)]
        observations = collections.defaultdict(list)
        for chunk in blocks[1:-1]:
            for observation in chunk.parts.get(JSON_PART, []):
                observations[observation["kind"]].append(observation)

        self.assertEqual(header["command"], command)
        self.assertEqual(observations["end"][0]["values"]["status"], 3)
        self.check_blocks(data, blocks)
        self.check_closing_line(done.stderr, header, samples, observations)
        self.check_buffer(*map(int, done.stdout.split()), header, samples, observations)

    def check_blocks(self, data, blocks):
        chunks, index = blocks[1:-1], blocks[-1]
        self.assertEqual([block.kind for block in blocks], [HEADER, *[CHUNK] * len(chunks), INDEX])
        self.assertEqual([block.sequence for block in blocks], list(range(len(blocks))))
        self.assertEqual(data.rfind(SYNC) - 8, index.offset)
        self.assertEqual(index.parts[JSON_PART],
                         [[chunk.offset, chunk.first, chunk.last, chunk.count] for chunk in chunks])
        for chunk in chunks:
            sampled = [sample.time for sample in samples_of(chunk)]
            observed = [observation["time"] for observation in chunk.parts.get(JSON_PART, [])]
            self.assertEqual((sampled, observed), (sorted(sampled), sorted(observed)))
            self.assertEqual((chunk.first, chunk.last),
                             (min(sampled + observed), max(sampled + observed)))

    def check_closing_line(self, stderr, header, samples, observations):
        line = re.search(r"(\d+) (\w+) samples \((\d+) with an address\), (\d+) lost",
                         re.sub(r"(?<=\d),(?=\d)", "", stderr))
        streams = [i for i, stream in enumerate(header["streams"]) if stream["role"] == "access"]
        addresses = [sample.address for sample in samples if sample.stream in streams]
        usable = sum(0 < address < 2**56 for address in addresses)
        lost = sum(loss["count"] for loss in observations["loss"] if loss["stream"] in streams)
        self.assertGreater(usable, 0)
        self.assertEqual(line.groups(),
                         (str(len(addresses)), header["source"], str(usable), str(lost)))

    def check_buffer(self, pid, start, header, samples, observations):
        """What the workload says of itself is in the mappings, the residency and the samples."""
        pages = set(range(start // support.PAGE, (start + support.MIB) // support.PAGE))
        roles = {header["streams"][sample.stream]["role"] for sample in samples
                 if sample.address // support.PAGE in pages}
        self.assertEqual(roles, {"access", "first-touch"})
        self.assertEqual({sample.pid for sample in samples}, {pid})
        self.assertIn([start, support.MIB, 3, True, 0],
                      [event["mapping"][:5] for event in observations["map"]])
        self.assertTrue(any(pages <= resident_pages(scan) for scan in observations["scan"]))


if __name__ == "__main__":
    support.main()
