"""Shell functions for the jobs that record in the guest."""

# Emulation is slow.
SPARING = "--source timer --frequency 100 --snapshot-interval 10s"

# `hold NAME FD COMMAND...` starts a workload that runs until that descriptor is closed.
TOOLS = """
set -e
hold() {
    name=$1 fd=$2; shift 2
    mkfifo $name.in $name.out
    "$@" <$name.in >$name.out 5>&- 6>&- 7>&- &
    echo $! >$name.pid
    eval "exec $fd>$name.in"
    read ready <$name.out
}
record() {
    "$@" 5>&- 6>&- 7>&- &
    recorder=$!
    until [ -e trace.zst ]; do kill -0 $recorder; sleep 0.3; done
}
# Waits until the recorder has flushed that many observations that match.
await() {
    until [ "$(zstd -dcq trace.zst | grep -ac "$2")" -ge $1 ]; do kill -0 $recorder; sleep 1; done
}
"""
