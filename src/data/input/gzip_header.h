/* The header of a gzip member (RFC 1952), taken a byte at a time. ISA-L's own reader misjudges the checksum
 * of one that comes in two pieces. */
#ifndef FL_DATA_INPUT_GZIP_HEADER_H
#define FL_DATA_INPUT_GZIP_HEADER_H

#include <stdint.h>

typedef enum {
    FL_GZIP_HEADER_PARTIAL,
    FL_GZIP_HEADER_WHOLE,
    FL_GZIP_HEADER_DAMAGED,
    FL_NOT_GZIP
} fl_gzip_verdict;

/* Starts as {0}. */
typedef struct {
    int field;
    uint32_t place; /* in the field */
    uint32_t flags, extra_size, crc;
} fl_gzip_header;

fl_gzip_verdict fl_gzip_header_add(fl_gzip_header *header, uint8_t byte);

#endif
