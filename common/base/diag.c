#include "common/base/diag.h"

#include <errno.h>
#include <stdio.h>

#include "common/base/text.h"

enum {
    MAX_WARNINGS = 100
};

int diag_set(struct diag *diag, int code, const char *remedy, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    vsnprintf(diag->cause, sizeof(diag->cause), format, args);
    va_end(args);
    g_strlcpy(diag->remedy, remedy ? remedy : "", sizeof(diag->remedy));
    return code;
}

int diag_errno(struct diag *diag, const char *remedy, const char *format, ...)
{
    const int err = errno > 0 ? errno : EIO;
    va_list args;

    va_start(args, format);
    g_autofree char *action = g_strdup_vprintf(format, args);
    va_end(args);
    return diag_set(diag, -err, remedy, "%s: %s", action, g_strerror(err));
}

int diag_locate(struct diag *diag, int code, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_autofree char *place = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *located = g_strconcat(place, ": ", diag->cause, NULL);
    g_strlcpy(diag->cause, located, sizeof(diag->cause));
    return code;
}

void diag_warn(struct diag *diag, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    if (!diag->warnings)
        diag->warnings = g_ptr_array_new_with_free_func(g_free);
    if (diag->warnings->len < MAX_WARNINGS &&
        !g_ptr_array_find_with_equal_func(diag->warnings, text, g_str_equal, NULL))
        g_ptr_array_add(diag->warnings, g_steal_pointer(&text));
}

static void print_line(const char *label, const char *text)
{
    g_autofree char *safe = text_printable(text);

    fprintf(stderr, "%s: %s\n", label, safe);
}

void diag_print(struct diag *diag)
{
    while (diag->warnings && diag->nr_printed < diag->warnings->len)
        print_line("warning", diag->warnings->pdata[diag->nr_printed++]);
    if (diag->cause[0])
        print_line("error", diag->cause);
    if (diag->remedy[0])
        print_line(" hint", diag->remedy);
    diag->cause[0] = diag->remedy[0] = '\0';
}

void diag_clear(struct diag *diag)
{
    g_clear_pointer(&diag->warnings, g_ptr_array_unref);
    *diag = (struct diag){ 0 };
}
