/* Doubles and double-doubles packed into one string, which is exact and far quicker than an array. */
#ifndef FL_PACKED_H
#define FL_PACKED_H

#include "base/dd.h"
#include "base/json.h"
#include "base/text.h"

void fl_pack(fl_text *packed, fl_dd_array values, size_t count);
void fl_pack_doubles(fl_text *packed, const double *values, size_t count);
json_t *fl_packed_json(fl_text *packed); /* frees the text */

typedef struct {
    const char *next;
    bool failed;
    bool takes_any; /* even values that are not finite */
} fl_unpacker;

/* Fails unless the string holds just `count` values. */
fl_unpacker fl_unpacker_of(json_t *string, size_t count);
fl_unpacker fl_unpacker_of_doubles(json_t *string, size_t count);
void fl_unpack(fl_unpacker *unpacker, fl_dd_array values, size_t count);
void fl_unpack_doubles(fl_unpacker *unpacker, double *values, size_t count);

/* Both ways, for a string that holds one array. */
json_t *fl_packed_array_json(fl_dd_array values, size_t count);
bool fl_unpack_array(json_t *string, fl_dd_array values, size_t count);

#endif
