// C++ for cctz alone: C's own functions take the zone from the environment, which all threads share.
#include "data/arrow/zones.h"

#include <cctz/time_zone.h>

#include <cstring>
#include <new>

struct fl_zone {
    cctz::time_zone rules;
};

static bool read_two_digits(const char *text, int *value) {
    if (std::strspn(text, "0123456789") < 2)
        return false;
    *value = 10 * (text[0] - '0') + (text[1] - '0');
    return true;
}

// +HH, +HHMM or +HH:MM.
static bool load_offset(const char *text, cctz::time_zone *rules) {
    int hours = 0, minutes = 0;
    if (!read_two_digits(text + 1, &hours))
        return false;
    const char *rest = text + 3 + (text[3] == ':');
    if (*rest && (!read_two_digits(rest, &minutes) || rest[2]))
        return false;
    *rules = cctz::fixed_time_zone(std::chrono::minutes((text[0] == '-' ? -1 : 1) * (60 * hours + minutes)));
    return true;
}

// The name comes with the data, and cctz would open any path that it spelled.
static bool load_name(const char *name, cctz::time_zone *rules) {
    return name[0] != '/' && !std::strpbrk(name, ".:") && cctz::load_time_zone(name, rules);
}

bool fl_zone_load(const char *name, fl_zone **out) {
    try {
        cctz::time_zone rules;
        const bool is_known =
            name[0] == '+' || name[0] == '-' ? load_offset(name, &rules) : load_name(name, &rules);
        *out = is_known ? new fl_zone{rules} : nullptr;
        return true;
    } catch (const std::bad_alloc &) {
        return false;
    }
}

void fl_zone_destroy(void *zone) {
    delete static_cast<fl_zone *>(zone);
}

int fl_zone_offset(const fl_zone *zone, int64_t instant) {
    return zone->rules.lookup(cctz::time_point<cctz::seconds>(cctz::seconds(instant))).offset;
}
