#include "data/input/decoder.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <isa-l/igzip_lib.h>
#include <string.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/spelling.h"
#include "base/unicode.h"
#include "data/input/gzip_header.h"
#include "platform/resources.h"

enum { STORED_BYTES = 128 << 10, ENCODED_BYTES = 32 << 10, CONVERTED_BYTES = 4 * ENCODED_BYTES };
enum { WINDOW_STEP_BYTES = 64 << 20 };

typedef struct {
    char *start;
    char *next; /* the first of `left` unread bytes */
    size_t left;
} queue;

struct fl_decoder {
    fl_arena arena;
    fl_raw_input *input;
    int64_t position;
    bool input_ended;
    queue stored, encoded, converted;
    struct inflate_state *gzip;
    fl_gzip_header header;
    bool is_mid_header;
    ZSTD_DStream *zstd;
    size_t frame_size; /* decompressed so far */
    bool is_mid_frame;
    const char *encoding;
    iconv_t converter;
    int64_t line; /* reached by the converter */
};

static bool is_gzip(const char *bytes, size_t size) {
    return size >= 2 && memcmp(bytes, "\x1f\x8b", 2) == 0;
}

/* A frame, or one of the skippable frames that parallel compressors start with. */
static bool is_zstd(const char *bytes, size_t size) {
    uint32_t magic = 0;
    memcpy(&magic, bytes, fl_min(size, sizeof magic));
    return magic == ZSTD_MAGICNUMBER || (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

bool fl_is_compressed(const char *first_bytes, size_t size) {
    return is_gzip(first_bytes, size) || is_zstd(first_bytes, size);
}

static size_t take(queue *from, char *buffer, size_t size) {
    size = fl_min(size, from->left);
    if (size)
        memcpy(buffer, from->next, size);
    from->next += size;
    from->left -= size;
    return size;
}

static fitline_status read_stored(fl_decoder *d, char *buffer, size_t size, size_t *got,
                                  fitline_error *error) {
    *got = 0;
    if (!d->input_ended)
        FL_TRY(fl_raw_read(d->input, d->position, buffer, size, got, error));
    d->position += (int64_t)*got;
    d->input_ended |= *got < size;
    return FITLINE_OK;
}

static fitline_status refill_stored(fl_decoder *d, fitline_error *error) {
    d->stored.next = d->stored.start;
    return read_stored(d, d->stored.start, STORED_BYTES, &d->stored.left, error);
}

static fitline_status fail_damaged(const fl_decoder *d, const char *problem, fitline_error *error) {
    return fl_fail(error, FITLINE_BAD_DATA, "%s cannot be decompressed (%s); copy or download it again",
                   fl_show_path(d->input->name).text, problem);
}

static fitline_status fail_followed(const fl_decoder *d, fitline_error *error) {
    return fl_fail(error, FITLINE_BAD_DATA,
                   "%s is whole %s data, but other bytes follow it; remove them, or compress them too",
                   fl_show_path(d->input->name).text, d->gzip ? "gzip" : "zstd");
}

/* Frames may follow one another. Tapes pad them with zeros, and editors and shells add line ends. */
static void skip_padding(queue *stored) {
    for (; stored->left && (*stored->next == '\0' || strchr(" \t\r\n\x1a", *stored->next)); stored->left--)
        stored->next++;
}

static fitline_status read_gzip_header(fl_decoder *d, fitline_error *error) {
    for (; d->is_mid_header && d->stored.left; d->stored.left--) {
        fl_gzip_verdict verdict = fl_gzip_header_add(&d->header, (uint8_t)*d->stored.next++);
        if (verdict == FL_NOT_GZIP)
            return fail_followed(d, error);
        if (verdict == FL_GZIP_HEADER_DAMAGED)
            return fail_damaged(d, "its gzip header is damaged", error);
        d->is_mid_header = verdict == FL_GZIP_HEADER_PARTIAL;
    }
    return FITLINE_OK;
}

static fitline_status gunzip_some(fl_decoder *d, char *buffer, size_t size, size_t *got,
                                  fitline_error *error) {
    struct inflate_state *state = d->gzip;
    if (!d->is_mid_frame) {
        isal_inflate_init(state);
        state->crc_flag = ISAL_GZIP_NO_HDR_VER;
        d->header = (fl_gzip_header){0};
        d->is_mid_frame = d->is_mid_header = true;
    }
    FL_TRY(read_gzip_header(d, error));
    if (d->is_mid_header)
        return FITLINE_OK;
    state->next_in = (uint8_t *)d->stored.next;
    state->avail_in = (uint32_t)d->stored.left;
    state->next_out = (uint8_t *)buffer;
    state->avail_out = (uint32_t)size;
    if (isal_inflate(state) != ISAL_DECOMP_OK)
        return fail_damaged(d, "its gzip data is damaged", error);
    d->stored.next = (char *)state->next_in;
    d->stored.left = state->avail_in;
    d->is_mid_frame = state->block_state != ISAL_BLOCK_FINISH;
    *got = size - state->avail_out;
    return FITLINE_OK;
}

/* A long window takes its memory only as it fills, which that of a short file never does. */
static fitline_status check_window(fl_decoder *d, size_t added, fitline_error *error) {
    size_t before = d->frame_size;
    d->frame_size += added;
    if (d->frame_size / WINDOW_STEP_BYTES == before / WINDOW_STEP_BYTES ||
        d->frame_size + WINDOW_STEP_BYTES > ZSTD_sizeof_DStream(d->zstd))
        return FITLINE_OK;
    return fl_check_memory_for(WINDOW_STEP_BYTES, "more of the file's zstd window",
                               "compress it again without --long", error);
}

static bool can_start_zstd_frame(uint8_t byte) {
    return byte == (uint8_t)ZSTD_MAGICNUMBER ||
           (byte & ZSTD_MAGIC_SKIPPABLE_MASK) == (uint8_t)ZSTD_MAGIC_SKIPPABLE_START;
}

static fitline_status unzstd_some(fl_decoder *d, void *buffer, size_t size, size_t *got,
                                  fitline_error *error) {
    if (!d->is_mid_frame) {
        if (!can_start_zstd_frame((uint8_t)*d->stored.next))
            return fail_followed(d, error);
        d->frame_size = 0;
    }
    ZSTD_inBuffer in = {.src = d->stored.next, .size = d->stored.left};
    ZSTD_outBuffer out = {.dst = buffer, .size = size};
    size_t result = ZSTD_decompressStream(d->zstd, &out, &in);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        return fl_fail(
            error, FITLINE_NO_MEMORY,
            "there is not enough memory for the zstd window of %s; compress it again without --long",
            fl_show_path(d->input->name).text);
    if (ZSTD_isError(result))
        return fail_damaged(d, ZSTD_getErrorName(result), error);
    d->stored.next += in.pos;
    d->stored.left -= in.pos;
    d->is_mid_frame = result != 0;
    *got = out.pos;
    return check_window(d, out.pos, error);
}

static fitline_status decompress(fl_decoder *d, char *buffer, size_t size, size_t *got,
                                 fitline_error *error) {
    if (!d->gzip && !d->zstd) {
        size_t queued = take(&d->stored, buffer, size);
        FL_TRY(read_stored(d, buffer + queued, size - queued, got, error));
        *got += queued;
        return FITLINE_OK;
    }
    for (*got = 0; *got < size;) {
        if (d->stored.left == 0)
            FL_TRY(refill_stored(d, error));
        bool is_starved = d->stored.left == 0;
        if (is_starved && !d->is_mid_frame)
            break;
        if (!d->is_mid_frame) {
            skip_padding(&d->stored);
            if (d->stored.left == 0)
                continue;
        }
        size_t more = 0;
        FL_TRY(d->gzip ? gunzip_some(d, buffer + *got, size - *got, &more, error)
                       : unzstd_some(d, buffer + *got, size - *got, &more, error));
        if (is_starved && more == 0 && d->is_mid_frame)
            return fail_damaged(d, "it is cut short", error);
        *got += more;
    }
    return FITLINE_OK;
}

/* Leaves the converted queue empty only at the end of the text. */
static fitline_status convert_more(fl_decoder *d, fitline_error *error) {
    queue *in = &d->encoded;
    memmove(in->start, in->next, in->left);
    in->next = in->start;
    size_t got;
    FL_TRY(decompress(d, in->start + in->left, ENCODED_BYTES - in->left, &got, error));
    in->left += got;
    char *end = d->converted.next = d->converted.start;
    size_t room = CONVERTED_BYTES;
    bool is_stuck = iconv(d->converter, &in->next, &in->left, &end, &room) == (size_t)-1 &&
                    (errno == EILSEQ || (errno == EINVAL && got == 0));
    if (got == 0 && in->left == 0)
        iconv(d->converter, NULL, NULL, &end, &room); /* some encodings hold a letter back for its accent */
    d->converted.left = CONVERTED_BYTES - room;
    for (const char *at = d->converted.start; at < end; at++)
        d->line += *at == '\n';
    if (is_stuck)
        return fl_fail(error, FITLINE_BAD_DATA, "%s:%" PRId64 ": \"%s\" is not %s text; check %s",
                       fl_show_path(d->input->name).text, d->line,
                       fl_show_bytes(in->next, fl_min(in->left, 8)).text, fl_show(d->encoding).text,
                       FL_OPTION(d->input->spelling, "encoding"));
    return FITLINE_OK;
}

fitline_status fl_decoder_read(fl_decoder *decoder, char *buffer, size_t size, size_t *got,
                               fitline_error *error) {
    if (!decoder->encoding)
        return decompress(decoder, buffer, size, got, error);
    for (*got = 0; *got < size;) {
        if (decoder->converted.left == 0)
            FL_TRY(convert_more(decoder, error));
        bool has_ended = decoder->input_ended && decoder->stored.left == 0 && !decoder->is_mid_frame;
        if (decoder->converted.left == 0 && decoder->encoded.left == 0 && has_ended)
            break;
        *got += take(&decoder->converted, buffer + *got, size - *got);
    }
    return FITLINE_OK;
}

static queue create_queue(fl_arena *arena, size_t size) {
    char *start = FL_NEW(arena, char, size);
    return (queue){.start = start, .next = start};
}

static void close_converter(void *converter) {
    iconv_close(converter);
}

static void free_zstd(void *stream) {
    ZSTD_freeDStream(stream);
}

static fitline_status start(fl_decoder *d, fitline_error *error) {
    if (d->encoding) {
        d->converter = iconv_open("UTF-8", d->encoding);
        if ((intptr_t)d->converter == -1 && errno != EINVAL)
            return fl_fail_errno(error, errno, "decode", d->input->name);
        if ((intptr_t)d->converter == -1)
            return fl_fail(error, FITLINE_BAD_CALL,
                           "the encoding '%s' is not known; 'iconv -l' lists the names",
                           fl_show(d->encoding).text);
        fl_arena_defer(&d->arena, close_converter, d->converter);
        d->encoded = create_queue(&d->arena, ENCODED_BYTES);
        d->converted = create_queue(&d->arena, CONVERTED_BYTES);
    }
    d->stored = create_queue(&d->arena, STORED_BYTES);
    FL_TRY(fl_arena_status(&d->arena, error));
    FL_TRY(refill_stored(d, error));
    if (is_gzip(d->stored.next, d->stored.left)) {
        d->gzip = FL_NEW(&d->arena, struct inflate_state, 1);
    } else if (is_zstd(d->stored.next, d->stored.left)) {
        d->zstd = ZSTD_createDStream();
        if (!d->zstd)
            return fl_no_memory(error);
        /* By default it refuses the windows of `zstd --long=28` and up. */
        ZSTD_DCtx_setParameter(d->zstd, ZSTD_d_windowLogMax,
                               ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
        fl_arena_defer(&d->arena, free_zstd, d->zstd);
    }
    return fl_arena_status(&d->arena, error);
}

fitline_status fl_decoder_create(fl_raw_input *input, const char *encoding, fl_decoder **out,
                                 fitline_error *error) {
    *out = NULL;
    fl_decoder *decoder = fl_owner_create(sizeof *decoder);
    if (!decoder)
        return fl_no_memory(error);
    decoder->input = input;
    decoder->encoding = encoding;
    decoder->line = 1;
    return fl_owner_hand_over(start(decoder, error), decoder, out);
}

int64_t fl_decoder_position(const fl_decoder *decoder) {
    return decoder->position;
}

void fl_decoder_destroy(fl_decoder *decoder) {
    fl_owner_destroy(decoder);
}
