"""Unmodified programs, each recorded, replayed with --record, and analysed again."""
import random

from guest import Job, shell
from support import ANALYZE, RECORD, REPLAY

SQL = """pragma cache_size = -200000;
create table t(id integer primary key, k integer, v text);
with recursive n(i) as (select 1 union all select i + 1 from n where i < 60000)
    insert into t select i, i * 7919 % 100003, printf('%0100d', i) from n;
create index by_k on t(k);
select count(*), sum(length(b.v)) from t a join t b on b.k = a.id % 5000;
select k % 10, count(*), max(v) from t group by 1;
"""

PYTHON = """table = {i * 7919 % 1000003: str(i) for i in range(150000)}
keys = list(table)[:20000]
print(sum(len(table[key]) for _ in range(40) for key in keys), sorted(table.values())[1000])
"""

# The server is the workload, and its clients stay outside. It is redis-check-rdb under another name.
REDIS = """"$@" ./redis-server --port 0 --unixsocket socket --save '' --enable-debug-command yes >log &
until redis-cli -s socket ping >/dev/null 2>&1; do kill -0 $! || exit 1; sleep 0.2; done
redis-cli -s socket --pipe <input >/dev/null
redis-benchmark -s socket -q -t get -r 4000 -n 100000 -P 50 -c 4 >/dev/null
redis-benchmark -s socket -q -t lpush -n 30000 -P 50 -c 4 >/dev/null
redis-cli -s socket debug digest
redis-cli -s socket shutdown nosave
wait $!
"""


def lines_of_words(count: int) -> str:
    chance = random.Random(1)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(3, 9))) for _ in range(20000)]
    return "".join(" ".join(chance.choices(words, k=6)) + "\n" for _ in range(count))


def closed_loop(script: str, text: str, policy: str = "topk") -> Job:
    """`script` runs the program behind "$@", on the file `input`, and prints its result."""
    return Job(f"""set -e
        ln -s "$(command -v redis-check-rdb)" redis-server
        sh -e program {shell(RECORD)} --no-names -- >expected
        {shell(ANALYZE)} trace.zst --policy {policy} --fast 30% --schedule plan --json >analysis
        sh -e program {shell(REPLAY)} plan --stats stats --record again.zst -- >found
        {shell(ANALYZE)} again.zst --policy first-touch --json >check
        rm input""", {"program": script, "input": text})


def jobs() -> dict[str, Job]:
    keys = "".join(f"SET key:{number:012} {number:0400}\r\n" for number in range(20000))
    sort = '"$@" sort -S 100M input | sha256sum', lines_of_words(600000)
    return {
        "sort": closed_loop(*sort),
        "sort-sparing": closed_loop(*sort, "topk:budget=5%"),
        "xz": closed_loop('"$@" xz -6 -c input | sha256sum', lines_of_words(20000)),
        "sqlite3": closed_loop('"$@" sqlite3 :memory: <input', SQL),
        "python3": closed_loop('"$@" /usr/bin/python3 input', PYTHON),
        "redis-server": closed_loop(REDIS, keys),
    }
