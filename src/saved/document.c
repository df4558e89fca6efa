#include "saved/document.h"

#include <errno.h>
#include <isa-l/crc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/unicode.h"
#include "model/model.h"
#include "output/json_writer.h"
#include "platform/files.h"
#include "platform/output_file.h"

const fl_document_format fl_model_format = {"fitline model", 2, "predict"};
const fl_document_format fl_moments_format = {"fitline moments", 1, "merge"};
const fl_document_format fl_sandwich_format = {"fitline sandwich", 1, NULL};

static uint32_t crc_of(uint32_t crc, const void *bytes, size_t size) {
    return crc32_gzip_refl(crc, bytes, size);
}

/* Over values rather than bytes, so that reformatting the JSON does no harm. */
static uint32_t add_to_checksum(uint32_t crc, json_t *value) {
    size_t index;
    const char *key;
    json_t *member;
    if (json_is_string(value))
        return crc_of(crc, json_string_value(value), json_string_length(value) + 1);
    if (json_is_array(value)) {
        json_array_foreach(value, index, member) crc = add_to_checksum(crc, member);
        return crc;
    }
    if (json_is_object(value)) {
        uint32_t members = 0;
        json_object_foreach(value, key, member) members +=
            add_to_checksum(crc_of(0, key, strlen(key)), member);
        return crc_of(crc, &members, sizeof members);
    }
    double number = json_is_true(value) ? 1 : json_number_value(value) + 0.0;
    return crc_of(crc, &number, sizeof number);
}

uint32_t fl_document_checksum(json_t *content) {
    return add_to_checksum(0, content);
}

static void add_tree(fl_json *json, json_t *value) {
    size_t index;
    const char *key;
    json_t *member;
    if (json_is_object(value)) {
        fl_json_open_object(json, NULL);
        json_object_foreach(value, key, member) {
            fl_json_add_name(json, key);
            add_tree(json, member);
        }
        fl_json_close_object(json);
    } else if (json_is_array(value)) {
        fl_json_open_array(json, NULL);
        json_array_foreach(value, index, member) add_tree(json, member);
        fl_json_close_array(json);
    } else if (json_is_integer(value)) {
        fl_json_add_integer(json, NULL, json_integer_value(value));
    } else if (json_is_real(value)) {
        fl_json_add_number(json, NULL, json_real_value(value));
    } else if (json_is_boolean(value)) {
        fl_json_add_boolean(json, NULL, json_is_true(value));
    } else {
        fl_json_add_string(json, NULL, json_string_value(value));
    }
}

fitline_status fl_document_save(const fl_document_format *format, json_t *content, fl_place place,
                                fitline_error *error) {
    json_t *document = json_pack("{ss si sI so}", "format", format->name, "version", format->version,
                                 "checksum", (json_int_t)fl_document_checksum(content), "content", content);
    fl_text text = {.failed = !document};
    add_tree(&(fl_json){.out = &text}, document);
    json_decref(document);
    if (place.writer)
        return fl_text_send(&text, place.writer, error);
    fl_output_file file;
    fitline_status status = fl_output_open(&file, place.path, error);
    if (status == FITLINE_OK)
        status = fl_output_close(&file, fl_text_flush(&text, &file.writer, error), error);
    fl_text_free(&text);
    return status;
}

static fitline_status fail_damaged(const char *path, const char *reason, fitline_error *error) {
    return fl_fail(error, FITLINE_BAD_DATA, "%s is damaged: %s; save it again", fl_show_path(path).text,
                   reason);
}

static fitline_status check_wrapping(const fl_document_format *format, const char *path, json_t *document,
                                     fitline_error *error) {
    const char *name = json_string_value(json_object_get(document, "format"));
    const fl_document_format *other = format == &fl_model_format ? &fl_moments_format : &fl_model_format;
    if (name && strcmp(name, other->name) == 0)
        return fl_fail(error, FITLINE_BAD_DATA, "%s is a %s file, which is for 'fitline %s'",
                       fl_show_path(path).text, other->name, other->reader);
    if (!name || strcmp(name, format->name) != 0)
        return fl_fail(error, FITLINE_BAD_DATA,
                       "%s is not a %s file; 'fitline fit --help' says how to save one",
                       fl_show_path(path).text, format->name);
    json_int_t version = json_integer_value(json_object_get(document, "version"));
    if (version > format->version)
        return fl_fail(
            error, FITLINE_BAD_DATA,
            "%s was saved by a newer fitline (format version %lld, where this one reads up to %d); upgrade",
            fl_show_path(path).text, (long long)version, format->version);
    json_int_t checksum = json_integer_value(json_object_get(document, "checksum"));
    if (version < 1 || checksum != fl_document_checksum(json_object_get(document, "content")))
        return fail_damaged(path, "its content does not match its checksum", error);
    return FITLINE_OK;
}

typedef struct {
    FILE *file;
    size_t size_read;
    int read_error;
    bool ran_short; /* of memory, which Jansson reports as bad syntax, or hides by dropping text */
} json_input;

static bool has_room(size_t size) {
    void *volatile room = malloc(size);
    bool was_given = room != NULL;
    free(room);
    return was_given;
}

/* Pauses after each quote, since errno alone shows that memory ran short, and the next number resets it.
 * Ends the text if memory stays short: Jansson would overrun a string whose closing quote it has dropped. */
static size_t read_some(void *buffer, size_t size, void *context) {
    json_input *input = context;
    input->ran_short |= errno == ENOMEM;
    if (errno == ENOMEM && !has_room(2 * input->size_read))
        return 0;
    char *bytes = buffer;
    size_t got = 0;
    for (int byte = 0; got < size && byte != '"' && (byte = getc_unlocked(input->file)) != EOF;)
        bytes[got++] = (char)byte;
    input->read_error = errno && ferror(input->file) ? errno : input->read_error;
    input->size_read += got;
    errno = 0;
    return got;
}

/* The caller releases *document, even after a failure. */
static fitline_status parse(const fl_document_format *format, json_input *input, const char *path,
                            json_t **document, fitline_error *error) {
    json_error_t fault;
    errno = 0;
    *document = fl_json_load(read_some, input, &fault);
    input->ran_short |= errno == ENOMEM;
    if (*document)
        return check_wrapping(format, path, *document, error);
    if (input->read_error)
        return fl_fail_errno(error, input->read_error, "read", path);
    return fl_fail(error, FITLINE_BAD_DATA,
                   "%s is damaged, or is not a %s file: its JSON breaks off at line %d",
                   fl_show_path(path).text, format->name, fault.line);
}

fitline_status fl_document_load(const fl_document_format *format, fl_place place,
                                fitline_status (*read)(json_t *content, void *out, fitline_error *error),
                                void *out, fitline_error *error) {
    const char *path = place.path ? place.path : "the buffer";
    const char *bytes = place.size ? place.bytes : "";
    json_input input = {.file = place.path ? fl_open_stream(path) : fmemopen((void *)bytes, place.size, "r")};
    if (!input.file)
        return fl_fail_errno(error, errno, "open", path);
    json_t *document;
    fitline_status status = parse(format, &input, path, &document, error);
    fclose(input.file);
    if (status == FITLINE_OK) {
        status = read(json_object_get(document, "content"), out, error);
        input.ran_short |= errno == ENOMEM;
        if (status == FITLINE_BAD_DATA || status == FITLINE_BAD_CALL)
            status = fail_damaged(path, fl_message(error), error);
    }
    json_decref(document);
    return status == FITLINE_BAD_DATA && input.ran_short ? fl_no_memory(error) : status;
}

fitline_status fl_robust_errors_read(const char *kind, fitline_errors *errors, fitline_error *error) {
    for (*errors = FITLINE_HC0; strcmp(kind, fl_errors_name(*errors)) != 0; ++*errors)
        if (*errors == FITLINE_NEWEY_WEST)
            return fl_malformed(error, "kind");
    return FITLINE_OK;
}

fitline_status fl_warnings_read(json_t *json, fl_warnings *warnings, fitline_error *error) {
    fl_text printable = {0};
    for (size_t i = 0; i < json_array_size(json); i++) {
        json_t *warning = json_array_get(json, i);
        printable.size = 0;
        fl_text_add_printable(&printable, json_string_value(warning), json_string_length(warning));
        if (printable.size)
            fl_names_add(warnings, printable.bytes, printable.size);
    }
    warnings->arena->failed |= printable.failed;
    fl_text_free(&printable);
    return fl_arena_status(warnings->arena, error);
}
