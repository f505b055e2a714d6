#include "analyze/objects/tenants.h"

#include "common/base/json.h"

void tenants_init(struct tenants *tenants, const struct heat_map *map)
{
    tenants->nr_bands = 0;
    for (uint32_t i = 0; map && i < map->nr_bands && map->bands[i].first_page != NO_INDEX; i++) {
        const struct pages *pages = &map->survey->pages;
        const struct band *band = &map->bands[i];

        tenants->bands[tenants->nr_bands++] = (struct tenancy){
            .pid = places_space(&map->survey->places, pages->index.owner[band->first_page])->pid,
            .start = page_address(pages, band->first_page),
            .end = page_address(pages, band->last_page) + survey_page_size(map->survey),
            .sites = ranking_new(),
            .variables = ranking_new(),
        };
    }
}

void tenants_take(struct tenants *tenants, uint32_t pid, uint64_t address,
                  const struct object *site, const struct object *variable, double weight)
{
    for (struct tenancy *band = tenants->bands; band < tenants->bands + tenants->nr_bands; band++) {
        if (pid != band->pid || address < band->start || address >= band->end)
            continue;
        band->weight += weight;
        if (site)
            tally_add(&ranking_get(band->sites, site->key)->tally, weight);
        if (variable)
            tally_add(&ranking_get(band->variables, variable->key)->tally, weight);
    }
}

/* Returns NULL if the band has no object. */
static json_t *heaviest_json(const struct tenancy *band)
{
    json_auto_t *sites = ranking_json(band->sites, band->weight);
    json_auto_t *variables = ranking_json(band->variables, band->weight);
    const json_t *site = json_array_get(sites, 0), *variable = json_array_get(variables, 0);
    const bool is_site = json_number_value(json_object_get(site, "share")) >
                         json_number_value(json_object_get(variable, "share"));
    const json_t *object = is_site ? site : variable;

    if (!object)
        return NULL;
    /* clang-format off */
    return object_of(
        "kind", json_string(is_site ? "site" : "variable"),
        "name", shared(json_object_get(object, "name")),
        "file", shared(json_object_get(object, "file")),
        "line", shared(json_object_get(object, "line")),
        "share", shared(json_object_get(object, "share")),
        NULL);
    /* clang-format on */
}

void tenants_finish(struct tenants *tenants, struct heat_map *map)
{
    for (uint32_t i = 0; i < tenants->nr_bands; i++) {
        map->bands[i].object = heaviest_json(&tenants->bands[i]);
        g_hash_table_unref(tenants->bands[i].sites);
        g_hash_table_unref(tenants->bands[i].variables);
    }
}
