#include "data/input/gzip_header.h"

#include <isa-l/crc.h>
#include <stdbool.h>

enum { MAGIC, METHOD, FLAGS, TIME_AND_SYSTEM, EXTRA_SIZE, EXTRA, NAME, COMMENT, CHECKSUM, END };
enum { FHCRC = 2, FEXTRA = 4, FNAME = 8, FCOMMENT = 16, RESERVED_FLAGS = 0xe0, DEFLATE = 8 };

static const struct {
    uint32_t size; /* 0: as the header says, or up to a zero */
    uint32_t flag; /* 0: always there */
} fields[END] = {
    [MAGIC] = {2, 0},           [METHOD] = {1, 0},          [FLAGS] = {1, 0},
    [TIME_AND_SYSTEM] = {6, 0}, [EXTRA_SIZE] = {2, FEXTRA}, [EXTRA] = {0, FEXTRA},
    [NAME] = {0, FNAME},        [COMMENT] = {0, FCOMMENT},  [CHECKSUM] = {2, FHCRC},
};

static bool is_present(const fl_gzip_header *h) {
    uint32_t flag = fields[h->field].flag;
    return h->field == EXTRA ? h->extra_size > 0 : (h->flags & flag) == flag;
}

static bool ends_field(const fl_gzip_header *h, uint8_t byte) {
    if (h->field == NAME || h->field == COMMENT)
        return byte == 0;
    return h->place == (h->field == EXTRA ? h->extra_size : fields[h->field].size);
}

fl_gzip_verdict fl_gzip_header_add(fl_gzip_header *h, uint8_t byte) {
    if (h->field == MAGIC && byte != (uint8_t) "\x1f\x8b"[h->place])
        return FL_NOT_GZIP;
    if ((h->field == METHOD && byte != DEFLATE) || (h->field == FLAGS && (byte & RESERVED_FLAGS)) ||
        (h->field == CHECKSUM && byte != (uint8_t)(h->crc >> 8 * h->place)))
        return FL_GZIP_HEADER_DAMAGED;
    if (h->field == FLAGS)
        h->flags = byte;
    if (h->field == EXTRA_SIZE)
        h->extra_size |= (uint32_t)byte << 8 * h->place;
    if (h->field != CHECKSUM)
        h->crc = crc32_gzip_refl(h->crc, &byte, 1);
    h->place++;
    if (ends_field(h, byte)) {
        h->place = 0;
        do
            h->field++;
        while (h->field < END && !is_present(h));
    }
    return h->field == END ? FL_GZIP_HEADER_WHOLE : FL_GZIP_HEADER_PARTIAL;
}
