/*
 * scripted COMMAND... - do to memory what the arguments say, and witness where it lies.
 *
 * Each argument is one command. SLOT is a digit that names a mapping; the rest count 4 KiB pages.
 *
 *   map SLOT PAGES, share SLOT PAGES   map private or shared anonymous memory
 *   place SLOT PAGES SKEW              map private memory SKEW pages past a 2 MiB boundary
 *   file SLOT PAGES                    map standard input
 *   touch, read, drop or pin SLOT FIRST COUNT
 *   grow SLOT PAGES                    enlarge it with mremap, to another address
 *   await SLOT FIRST COUNT             sleep until those pages are on node 0
 *   show SLOT                          print the pages on node 0, as [[FIRST, COUNT], ...]
 *   check SLOT                         print "intact" if every page holds what touch wrote
 *   pid, huge                          print the process id, or /proc/self/smaps_rollup
 *   hold                               wait for a line on standard input
 *   maps                               print /proc/self/numa_maps
 *   fork                               leave a child that shares every page until the end
 *   spin MS                            compute until it has used this much CPU time
 *   settle MS                          sleep this long, and until the parent has had its turns
 *   calm MS                            settle again until the kernel has stopped migrating pages
 */
#include <fcntl.h>
#include <numaif.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "tests/workloads/workload.h"

#define FIXED_ADDRESS UINT64_C(0x200000000000)

enum {
    NR_SLOTS = 10,
    PARENT_TURNS = 20,
    POLL_US = 50000,
    MAX_POLLS = 1200,
    MAX_CALM_ROUNDS = 10
};

struct slot {
    char *memory;
    size_t nr_pages;
};

static void require(bool success, const char *what)
{
    if (!success) {
        perror(what);
        exit(1);
    }
}

static void map_slot(struct slot *slot, size_t nr_pages, uint64_t address, int flags)
{
    const int fd = flags & MAP_ANONYMOUS ? -1 : STDIN_FILENO;

    slot->memory = mmap((void *)address, nr_pages * PAGE, PROT_READ | PROT_WRITE, flags, fd, 0);
    slot->nr_pages = nr_pages;
    require(slot->memory != MAP_FAILED, "mmap");
}

static void grow(struct slot *slot, size_t nr_pages)
{
    slot->memory =
        mremap(slot->memory, slot->nr_pages * PAGE, nr_pages * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED,
               (void *)(FIXED_ADDRESS + nr_pages * MEBIBYTE));
    slot->nr_pages = nr_pages;
    require(slot->memory != MAP_FAILED, "mremap");
}

static bool is_on_node0(const struct slot *slot, size_t page)
{
    void *address = slot->memory + page * PAGE;
    int node = -1;

    move_pages(0, 1, &address, NULL, &node, 0);
    return node == 0;
}

static void await(const struct slot *slot, size_t first, size_t count)
{
    for (int polls = 0; count && polls < MAX_POLLS; polls++) {
        for (; count && is_on_node0(slot, first); count--)
            first++;
        usleep(POLL_US);
    }
}

static void show(const struct slot *slot)
{
    const char *separator = "";

    putchar('[');
    for (size_t first = 0, end = 0; first < slot->nr_pages; first = ++end) {
        while (end < slot->nr_pages && is_on_node0(slot, end))
            end++;
        if (end > first) {
            printf("%s[%zu, %zu]", separator, first, end - first);
            separator = ", ";
        }
    }
    puts("]");
    fflush(stdout);
}

static void check(const struct slot *slot)
{
    size_t page = 0;

    while (page < slot->nr_pages && slot->memory[page * PAGE] == 1)
        page++;
    puts(page == slot->nr_pages ? "intact" : "damaged");
}

/* A pipe keeps a reference to each page until it is read, which it never is. */
static void pin(char *start, size_t size)
{
    int ends[2];

    require(pipe(ends) == 0 && vmsplice(ends[1], &(struct iovec){ start, size }, 1,
                                        SPLICE_F_NONBLOCK) == (ssize_t)size,
            "vmsplice");
}

static uint64_t parent_turns(void)
{
    char path[64], line[256];
    uint64_t turns = 0;

    snprintf(path, sizeof(path), "/proc/%d/status", getppid());

    FILE *status = fopen(path, "r");

    require(status != NULL, path);
    while (fgets(line, sizeof(line), status))
        sscanf(line, "voluntary_ctxt_switches: %" SCNu64, &turns);
    fclose(status);
    return turns;
}

/* Counting naps and the replayer's turns keeps a machine that stalls from cutting them short. */
static void settle(size_t ms)
{
    const uint64_t enough = parent_turns() + PARENT_TURNS;

    for (size_t slept_us = 0; slept_us < ms * 1000; slept_us += POLL_US)
        usleep(POLL_US);
    for (int polls = 0; parent_turns() < enough && polls < MAX_POLLS; polls++)
        usleep(POLL_US);
}

static uint64_t migrations_tried(void)
{
    FILE *vmstat = fopen("/proc/vmstat", "r");
    uint64_t sum = 0, count;
    char name[64];

    require(vmstat != NULL, "vmstat");
    while (fscanf(vmstat, "%63s %" SCNu64, name, &count) == 2)
        sum += strstr(name, "pgmigrate_") ? count : 0;
    fclose(vmstat);
    return sum;
}

static void calm(size_t ms)
{
    uint64_t before;
    int rounds = 0;

    do {
        before = migrations_tried();
        settle(ms);
    } while (migrations_tried() != before && ++rounds < MAX_CALM_ROUNDS);
}

static void print_file(const char *path)
{
    FILE *maps = fopen(path, "r");

    require(maps != NULL, path);
    for (int c; (c = getc(maps)) != EOF;)
        putchar(c);
    fclose(maps);
    fflush(stdout);
}

static void leave_child(void)
{
    if (fork() == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sleep(60);
        _exit(0);
    }
}

static bool run_mapping(const char *verb, struct slot *slot, size_t nr_pages, size_t skew)
{
    const int private = MAP_PRIVATE | MAP_ANONYMOUS;

    if (strcmp(verb, "map") == 0)
        map_slot(slot, nr_pages, 0, private);
    else if (strcmp(verb, "share") == 0)
        map_slot(slot, nr_pages, 0, MAP_SHARED | MAP_ANONYMOUS);
    else if (strcmp(verb, "place") == 0)
        map_slot(slot, nr_pages, FIXED_ADDRESS + skew * PAGE, private | MAP_FIXED);
    else if (strcmp(verb, "file") == 0)
        map_slot(slot, nr_pages, 0, MAP_PRIVATE);
    else
        return false;
    return true;
}

static bool run_on_slot(const char *verb, struct slot *slot, size_t first, size_t count)
{
    if (!slot->memory)
        return run_mapping(verb, slot, first, count);
    if (strcmp(verb, "touch") == 0)
        for (size_t page = first; page < first + count; page++)
            slot->memory[page * PAGE] = 1;
    else if (strcmp(verb, "read") == 0)
        for (size_t page = first; page < first + count; page++)
            (void)((volatile char *)slot->memory)[page * PAGE];
    else if (strcmp(verb, "drop") == 0)
        madvise(slot->memory + first * PAGE, count * PAGE, MADV_DONTNEED);
    else if (strcmp(verb, "pin") == 0)
        pin(slot->memory + first * PAGE, count * PAGE);
    else if (strcmp(verb, "grow") == 0)
        grow(slot, first);
    else if (strcmp(verb, "await") == 0)
        await(slot, first, count);
    else if (strcmp(verb, "check") == 0)
        check(slot);
    else if (strcmp(verb, "show") == 0)
        show(slot);
    else
        return false;
    return true;
}

int main(int argc, char **argv)
{
    const double start = cpu_seconds();
    struct slot slots[NR_SLOTS] = { 0 };

    for (int i = 1; i < argc; i++) {
        char verb[16] = "";
        size_t number = 0, first = 0, count = 0;

        sscanf(argv[i], "%15s %zu %zu %zu", verb, &number, &first, &count);
        if (strcmp(verb, "fork") == 0) {
            leave_child();
        } else if (strcmp(verb, "maps") == 0) {
            print_file("/proc/self/numa_maps");
        } else if (strcmp(verb, "huge") == 0) {
            print_file("/proc/self/smaps_rollup");
        } else if (strcmp(verb, "pid") == 0) {
            dprintf(STDOUT_FILENO, "%d\n", getpid());
        } else if (strcmp(verb, "hold") == 0) {
            require(fgets(verb, sizeof(verb), stdin) != NULL, "hold");
        } else if (strcmp(verb, "settle") == 0) {
            settle(number);
        } else if (strcmp(verb, "calm") == 0) {
            calm(number);
        } else if (strcmp(verb, "spin") == 0) {
            while ((cpu_seconds() - start) * 1000 < (double)number) {
            }
        } else if (number >= NR_SLOTS || !run_on_slot(verb, &slots[number], first, count)) {
            fprintf(stderr, "scripted: cannot do '%s'\n", argv[i]);
            return 2;
        }
    }
    return 0;
}
