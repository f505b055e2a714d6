"""Makes each fuzz target's first inputs, with pact itself and the tools whose output it reads."""
import json
import shutil
import struct
import subprocess
from pathlib import Path
from typing import Iterator

HEAD_BYTES, PART_BYTES, TEXT = 48, 16, 0
SAMPLE_FIELDS = "pid,tid,time,period,event,addr"
LACKEY = """==77== Lackey, an example Valgrind tool
I  04001090,3
 S 1fff000598,8
 L 0402be58,8
 M 0402bff8,4
SB 04001093
==77== Exit code:       0
"""
TABLES = (
    'Run 1\nsep=;\n\n"Addr";Time (s);PID;latency\n0x7f0000001000;1,5;12;1.234\n140737488351232;0,25;12;\n',
    "\ufeff# note\r\ntime\taddress\tperiod\tcpu\r\n1e3\t=\"0x10000\"\t1 000\t-1\r\n2000\t'0x20000\t7\t3\r\n",
)
SCHEDULE = """# by hand
pact-schedule 1
origin attach
page-size 2M
capacity 1.5G
region table kind=anon size=64M order=1 site=app+0x10 address=0x7f0000000000 alignment=2M
region data kind=file file=a%20b size=4M process=0.1
mapped table cpu=1ms instructions=5
touched table -4K cpu=2ms
step wall=0
start table 0 4M
step wall=1.5s cpu=900ms
slow table 2M 2M
free data 0 2M
end
"""
CGROUP_STATS = (
    "anon 4096\nfile 8192\npgsteal_kswapd 1\npgsteal_direct_dma 2\npgdemote_kswapd 3\npgfault 9\n",
    "total=3 N0=1 N1=2\nanon N0=4096 N1=0\n",
)


def output_of(folder: Path, *command: object, given: bytes = b"") -> bytes:
    return subprocess.run([str(word) for word in command], input=given, cwd=folder, check=True,
                          capture_output=True, timeout=120).stdout


def unsealed(trace: bytes) -> bytes:
    """The reverse of seal.h."""
    result, at = b"", 0
    while at < len(trace):
        head, parts, contents = bytes(16) + trace[at + 16:at + HEAD_BYTES], b"", b""
        frame = at + 8 + struct.unpack_from("<I", trace, at + 4)[0]
        for i in range(head[19]):
            *start, stored, base = struct.unpack_from("<BBBBIQ", trace, at + HEAD_BYTES + PART_BYTES * i)
            plain = output_of(Path(), "zstd", "-dc", given=trace[frame:frame + stored]) if stored else b""
            parts += struct.pack("<BBBBIQ", *start, len(plain), base)
            contents += plain + b"\0" * (start[2] == TEXT)
            frame += stored
        result, at = result + head + parts + contents, frame
    return result


def of_recordings(build: Path, folder: Path) -> Iterator[tuple[str, bytes]]:
    record, analyze = build / "pact-record", build / "pact-analyze"
    workload = build / "workloads/hotcold", 1, 0.03
    for options in (("--frequency", 4000, "--allocations", "--", *workload),
                    ("--idle", "--idle-interval", "100ms", "--no-names", "--", "sh", "-c", "sleep 0.25; :")):
        output_of(folder, record, *options)
        trace = (folder / "trace.zst").read_bytes()
        yield from (("trace", trace), ("trace", unsealed(trace)), ("analysis", unsealed(trace)))
        if "--allocations" in options:
            rows = output_of(folder, analyze, "trace.zst", "--dump", "samples").splitlines(True)
            yield "csv", b"".join(rows[:6])
            output_of(folder, analyze, "trace.zst", "--policy", "topk", "--fast", "32K", "--schedule", "plan")
            yield "schedule", (folder / "plan").read_bytes()
    output_of(folder, build / "tools/synthesize", 0.9, 20, 60, 1, "misses.zst")
    misses = unsealed((folder / "misses.zst").read_bytes())
    yield from (("trace", misses), ("analysis", misses))
    yield "perf_data", output_of(folder, build / "tools/for_peers", "perf", "misses.zst")
    machine = json.loads(output_of(folder, analyze, "misses.zst", "--json"))["machine"]
    yield "machine", json.dumps(machine).encode()


def of_perf(folder: Path) -> Iterator[tuple[str, bytes]]:
    record = "perf", "record", "-q", "-N", "-d", "-W", "--period", "-e", "page-faults", "-c", 8
    yield "perf_data", output_of(folder, *record, "-z", "-o", "-", "true")
    for options in ("-z",), ("-g", "--sample-cpu", "--user-regs=ax", "-e", "cpu-clock"), ():
        output_of(folder, *record, *options, "-o", "perf.data", "true")
        yield "perf_data", (folder / "perf.data").read_bytes()
        for fields in (), ("--ns", "-F", SAMPLE_FIELDS + ",weight,ip,data_src"), ("-F", "tid,addr"):
            yield "perf_script", output_of(folder, "perf", "script", "-i", "perf.data", *fields)


def by_hand() -> Iterator[tuple[str, bytes]]:
    yield from (("csv", table.encode()) for table in TABLES)
    yield from (("memory_stat", text.encode()) for text in CGROUP_STATS)
    yield "memory_stat", Path("/proc/vmstat").read_bytes()
    yield "lackey", LACKEY.encode()
    yield "schedule", SCHEDULE.encode()
    yield "machine", b'{"preset": "remote-numa", "slow_latency_ns": 300}'
    yield "perf_script", b" 7/7   1.000001:     7f0000001000\n"


def of_code(build: Path, folder: Path) -> Iterator[tuple[str, bytes]]:
    registers = struct.pack("<17Q", *(0x7F0000000000 + 64 * i for i in range(17)))
    for name in "hotcold", "chase", "unoptimised":
        output_of(folder, "objcopy", "-O", "binary", "-j", ".text", build / "workloads" / name, "text")
        yield "instructions", registers + (folder / "text").read_bytes()
    output_of(folder, "objcopy", "--strip-all", build / "workloads/hotcold", "stripped")
    yield "instructions", (folder / "stripped").read_bytes()


def write_seeds(build: Path, folder: Path) -> None:
    """Fills folder/TARGET for each target, using the programs of an ordinary build."""
    scratch = folder / "scratch"
    scratch.mkdir(parents=True, exist_ok=True)
    seeds = [*by_hand(), *of_recordings(build, scratch), *of_code(build, scratch),
             *(of_perf(scratch) if shutil.which("perf") else ())]
    shutil.rmtree(scratch)
    for number, (target, data) in enumerate(seeds):
        (folder / target).mkdir(exist_ok=True)
        (folder / target / f"seed-{number}").write_bytes(data)
