/* tests/unit/replay/scene.h - a schedule from text, matched against made-up observations. */
#ifndef TESTS_UNIT_REPLAY_SCENE_H
#define TESTS_UNIT_REPLAY_SCENE_H

#include <glib/gstdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "replay/match/matcher.h"
#include "tests/unit/unit.h"

enum {
    PID = 100
};

struct scene {
    struct schedule schedule;
    struct spaces spaces;
    struct matcher matcher;
};

static inline void scene_observe(struct scene *scene, enum observation_kind kind, uint32_t pid,
                                 struct observation details)
{
    details.kind = kind;
    details.pid = pid;
    details.tid = details.tid ? details.tid : pid;
    spaces_observe(&scene->spaces, &details);
    matcher_observe(&scene->matcher, &details);
}

/* `lines` is a schedule without its first and last. The process PID has just begun. */
static inline void scene_init(struct scene *scene, const char *lines)
{
    g_autofree char *text = g_strconcat("pact-schedule 1\n", lines, "\nend\n", NULL);
    g_autofree char *path = NULL;
    struct diag diag = { 0 };

    close(g_file_open_tmp("pact-schedule-XXXXXX", &path, NULL));
    assert_true(g_file_set_contents(path, text, -1, NULL));
    schedule_init(&scene->schedule);
    if (schedule_load(&scene->schedule, path, &diag) < 0)
        fail_msg("%s", diag.cause);
    g_unlink(path);
    spaces_init(&scene->spaces, false);
    matcher_init(&scene->matcher, &scene->schedule, &scene->spaces);
    scene_observe(scene, OBSERVED_EXEC, PID, (struct observation){ .program = "test" });
}

static inline void scene_release(struct scene *scene)
{
    matcher_release(&scene->matcher);
    spaces_release(&scene->spaces);
    schedule_release(&scene->schedule);
}

/* A name under /dev makes the mapping shared, and a NULL one removes it. */
static inline void scene_map(struct scene *scene, uint32_t pid, uint64_t start, uint64_t size,
                             const char *name)
{
    const struct mapping mapping = {
        .start = start,
        .end = start + size,
        .name = g_intern_string(name ? name : ""),
        .protection = name ? PROT_READ | PROT_WRITE : 0,
        .shared = name && g_str_has_prefix(name, "/dev/"),
    };

    scene_observe(scene, OBSERVED_MAP, pid, (struct observation){ .mapping = mapping });
}

/* A scan finds one anonymous mapping in the process PID, and nothing else. */
static inline void scene_scan(struct scene *scene, uint64_t start, uint64_t size)
{
    const struct mapping mapping = { start, start + size, .name = g_intern_string(""),
                                     .protection = PROT_READ | PROT_WRITE };
    struct scan scan = scan_new();

    g_array_append_val(scan.mappings, mapping);
    scene_observe(scene, OBSERVED_SCAN, PID, (struct observation){ .scan = scan });
    scan_release(&scan);
}

#endif
