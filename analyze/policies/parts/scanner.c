#include "analyze/policies/parts/scanner.h"

#include "common/base/units.h"

#define MOST_BYTES_PER_S (2560.0 * MIB)

enum {
    NR_SLOTS = 254, /* the calendar's lists, by tick modulo this */
    REACHED = NR_SLOTS,
    OUT_OF_TURN = 0, /* in place of a pass */
    FIRST_PASS = 1
};

struct scan_pass {
    uint64_t start, step_ns;
    uint32_t nr_steps, stride; /* in page numbers, of which not all are resident */
};

void scanner_init(struct scanner *scanner, struct touches *touches, struct scanner_setup setup)
{
    const uint32_t nr_pages = tiering_nr_pages(touches->tiering);

    setup.step_pages = MAX(setup.step_pages, 1);
    *scanner = (struct scanner){
        .touches = touches,
        .setup = setup,
        .passes = g_array_new(FALSE, TRUE, sizeof(struct scan_pass)),
        .pass = FIRST_PASS,
        .next_step = setup.delay_ns,
        .armed_by = g_new(uint32_t, nr_pages),
        .due = g_new(uint32_t, nr_pages),
    };
    g_array_set_size(scanner->passes, FIRST_PASS);
    page_lists_init(&scanner->calendar, nr_pages, NR_SLOTS + 1);
}

void scanner_release(struct scanner *scanner)
{
    g_array_unref(scanner->passes);
    g_free(scanner->armed_by);
    g_free(scanner->due);
    page_lists_release(&scanner->calendar);
}

static void begin_pass(struct scanner *scanner)
{
    const struct tiering *tiering = scanner->touches->tiering;
    const struct scanner_setup *setup = &scanner->setup;
    const uint32_t nr_steps = (MAX(tiering->nr_resident, 1) - 1) / setup->step_pages + 1;
    const double step_bytes = (double)setup->step_pages * (double)tiering_page_size(tiering);
    const uint64_t shortest = (uint64_t)(step_bytes * NS_PER_S / MOST_BYTES_PER_S);
    const struct scan_pass pass = {
        .start = scanner->next_step,
        .step_ns = MAX(MAX(setup->period_ns / nr_steps, shortest), setup->tick_ns),
        .nr_steps = nr_steps,
        .stride = (MAX(tiering_nr_pages(tiering), 1) - 1) / nr_steps + 1,
    };

    g_array_append_val(scanner->passes, pass);
}

static void expect_access(void *context, uint32_t page, double wait_ns)
{
    struct scanner *scanner = context;

    if (page_list_of(&scanner->calendar, page) != NO_INDEX)
        return;
    scanner->due[page] = scanner->tick + 1 + (uint32_t)(wait_ns / (double)scanner->setup.tick_ns);
    page_list_append(&scanner->calendar, scanner->due[page] % NR_SLOTS, page);
}

/* A later access is not drawn: the next pass draws anew, from fresher samples. */
static double horizon(const struct scanner *scanner)
{
    const struct scan_pass *last =
        &g_array_index(scanner->passes, struct scan_pass, scanner->passes->len - 1);

    return last->nr_steps ? (double)last->step_ns * last->nr_steps
                          : (double)scanner->setup.delay_ns;
}

static void take_step(struct scanner *scanner)
{
    if (!scanner->steps_taken)
        begin_pass(scanner);

    const struct scan_pass *pass = &g_array_index(scanner->passes, struct scan_pass, scanner->pass);
    const uint32_t first = scanner->cursor;

    scanner->cursor = MIN(first + pass->stride, tiering_nr_pages(scanner->touches->tiering));
    touches_within(scanner->touches, first, scanner->cursor, horizon(scanner), expect_access,
                   scanner);
    scanner->next_step += pass->step_ns;
    if (++scanner->steps_taken == pass->nr_steps) {
        scanner->pass++;
        scanner->cursor = scanner->steps_taken = 0;
    }
}

void scanner_tick(struct scanner *scanner)
{
    struct page_lists *calendar = &scanner->calendar;

    scanner->tick++;
    for (uint32_t page = page_list_first(calendar, scanner->tick % NR_SLOTS), next;
         page != NO_INDEX; page = next) {
        next = page_list_next(calendar, page);
        if (scanner->due[page] == scanner->tick)
            page_list_append(calendar, REACHED, page);
    }
    if (scanner->touches->tiering->now >= scanner->next_step)
        take_step(scanner);
}

uint32_t scanner_next_fault(const struct scanner *scanner)
{
    return page_list_first(&scanner->calendar, REACHED);
}

void scanner_disarm(struct scanner *scanner, uint32_t page)
{
    scanner->armed_by[page] = scanner->pass + (page < scanner->cursor);
    page_list_remove(&scanner->calendar, page);
}

void scanner_arm(struct scanner *scanner, uint32_t page)
{
    const double wait_ns = touches_wait(scanner->touches, page);

    scanner->armed_by[page] = OUT_OF_TURN;
    if (wait_ns < horizon(scanner))
        expect_access(scanner, page, wait_ns);
}

uint64_t scanner_armed_at(const struct scanner *scanner, uint32_t page)
{
    const struct scan_pass *pass =
        &g_array_index(scanner->passes, struct scan_pass, scanner->armed_by[page]);

    return pass->stride ? pass->start + page / pass->stride * pass->step_ns : 0;
}
