#include "record/scribe/header.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/trace/records.h"

static json_t *cpu_model(void)
{
    g_autoptr(GRegex) pattern = g_regex_new("^model name\\s*: (.*)", G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *cpuinfo = NULL;
    g_autofree char *model = NULL;

    if (g_file_get_contents("/proc/cpuinfo", &cpuinfo, NULL, NULL) &&
        g_regex_match(pattern, cpuinfo, 0, &match))
        model = g_match_info_fetch(match, 1);
    return text_json(model);
}

static json_t *machine(const struct topology *topology)
{
    struct utsname system = { 0 };

    uname(&system);
    return json_pack("{sososososiso}", "host", text_json(system.nodename), "kernel",
                     text_json(system.release), "architecture", text_json(system.machine), "cpu",
                     cpu_model(), "page_size", getpagesize(), "topology",
                     topology_to_json(topology));
}

json_t *header_build(const struct header_facts *facts)
{
    const struct cgroup *cgroup = facts->cgroup;
    json_t *command = json_array(), *streams = json_array(), *columns = json_array();

    for (size_t i = 0; facts->command[i]; i++)
        json_array_append_new(command, text_json(facts->command[i]));
    for (size_t i = 0; i < facts->plan->nr_streams; i++)
        json_array_append_new(streams, stream_to_json(&facts->plan->streams[i]));
    for (uint32_t c = 0; c < NR_COLUMNS; c++)
        if (facts->plan->columns & COLUMN_BIT(c))
            json_array_append_new(columns, json_integer(c));

    json_t *header =
        json_pack("{sssososssosos{sIsssI}so}", "pact", PACT_VERSION, "name", text_json(facts->name),
                  "command", command, "source", facts->source, "streams", streams, "columns",
                  columns, "tsc", "hz", (json_int_t)facts->tsc->hz, "origin", facts->tsc->origin,
                  "start", (json_int_t)facts->tsc->last, "machine", machine(facts->topology));

    if (cgroup->directory)
        json_object_set_new(
            header, "cgroup",
            json_pack("{sosi}", "path", text_json(cgroup->path), "version", (int)cgroup->version));
    return header;
}
