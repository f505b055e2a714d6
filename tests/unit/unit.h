/* tests/unit/unit.h - what every cmocka test includes. */
#ifndef TESTS_UNIT_UNIT_H
#define TESTS_UNIT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>

#define TEST(name) static void name(void **unused G_GNUC_UNUSED)

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr((text), (part)))                                                               \
            fail_msg("\"%s\" is not in \"%s\"", (part), (const char *)(text));                     \
    } while (0)

/* Returns the path of a real recording, to be freed; skips the test where there are none. */
static inline char *shared_data(const char *name)
{
    const char *root = g_getenv("PACT_SHARED_DATA");

    if (!root || !g_file_test(root, G_FILE_TEST_IS_DIR))
        skip();
    return g_build_filename(root, name, NULL);
}

#endif
