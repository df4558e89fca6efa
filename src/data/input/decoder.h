/* Turns stored bytes into UTF-8 text, in order: gzip or zstd if the first bytes say so, then iconv. */
#ifndef FL_DATA_INPUT_DECODER_H
#define FL_DATA_INPUT_DECODER_H

#include "platform/raw_input.h"

enum { FL_MAGIC_BYTES = 4 };

typedef struct fl_decoder fl_decoder;

bool fl_is_compressed(const char *first_bytes, size_t size);

/* Starts at the input's first byte. `encoding` is NULL for UTF-8. */
fitline_status fl_decoder_create(fl_raw_input *input, const char *encoding, fl_decoder **out,
                                 fitline_error *error);
/* Fills the buffer unless the text ends. */
fitline_status fl_decoder_read(fl_decoder *decoder, char *buffer, size_t size, size_t *got,
                               fitline_error *error);
/* How many stored bytes it has taken. */
int64_t fl_decoder_position(const fl_decoder *decoder);
void fl_decoder_destroy(fl_decoder *decoder);

#endif
