/* The rules of time zones, from the system's database. */
#ifndef FL_DATA_ARROW_ZONES_H
#define FL_DATA_ARROW_ZONES_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct fl_zone fl_zone;

/* `name` is as in Arrow: Asia/Seoul, or +09:00. *out is NULL for an unknown one. False if memory ran out. */
bool fl_zone_load(const char *name, fl_zone **out);
void fl_zone_destroy(void *zone);

/* The seconds by which the zone is ahead of UTC, at an instant in seconds from 1970. Threads may share a
 * zone. */
int fl_zone_offset(const fl_zone *zone, int64_t instant);

#ifdef __cplusplus
}
#endif

#endif
