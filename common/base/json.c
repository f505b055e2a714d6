#include "common/base/json.h"

json_t *object_of(const char *key, ...)
{
    json_t *object = json_object();
    va_list args;

    va_start(args, key);
    for (; key; key = va_arg(args, const char *))
        json_object_set_new(object, key, va_arg(args, json_t *));
    va_end(args);
    return object;
}
