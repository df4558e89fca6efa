#include "pieces/messages.h"

#include <errno.h>

const fl_document_format fl_question_format = {"fitline question", 1, NULL};
const fl_document_format fl_answer_format = {"fitline answer", 1, NULL};

fitline_status fl_write_message(const fl_document_format *format, const fl_round *round, json_t *body,
                                const fitline_writer *writer, fitline_error *error) {
    json_t *content = json_pack("{ss so}", "round", round->name, "body", body);
    return fl_document_save(format, content, (fl_place){.writer = writer}, error);
}

static fitline_status read_content(json_t *content, void *out, fitline_error *error) {
    fl_message_content *message = out;
    const char *name = json_string_value(json_object_get(content, "round"));
    for (const fl_round *const *round = message->expected; name && *round; round++)
        if (strcmp(name, (*round)->name) == 0) {
            message->round = *round;
            message->body = json_incref(json_object_get(content, "body"));
            return FITLINE_OK;
        }
    return fl_malformed(error, "round");
}

fitline_status fl_read_message(const fl_document_format *format, fitline_message bytes,
                               fl_message_content *message, fitline_error *error) {
    return fl_document_load(format, (fl_place){.bytes = bytes.bytes, .size = bytes.size}, read_content,
                            message, error);
}

fitline_status fl_read_answer(fl_arena *arena, fitline_message bytes, fl_message_content *message, void **out,
                              fitline_error *error) {
    FL_TRY(fl_read_message(&fl_answer_format, bytes, message, error));
    fitline_status status = message->round->read(arena, message->body, out, error);
    json_decref(message->body);
    return status;
}

static int collect(void *context, const char *bytes, size_t size) {
    fl_text *text = context;
    fl_text_add_bytes(text, bytes, size);
    return text->failed ? ENOMEM : 0;
}

fitline_status fl_ask(fl_arena *arena, const fitline_pieces *pieces, const fl_round *round, json_t *question,
                      void **answer, fitline_error *error) {
    fl_text asked = {0}, answered = {0};
    fitline_status status =
        fl_write_message(&fl_question_format, round, question, &(fitline_writer){collect, &asked}, error);
    if (status == FITLINE_OK && !pieces->ask(pieces->context, (fitline_message){asked.bytes, asked.size},
                                             &(fitline_writer){collect, &answered}))
        status = fl_fail(error, FITLINE_CANCELLED, "the pieces gave no answer");
    if (asked.failed || answered.failed)
        status = fl_no_memory(error);
    fl_message_content message = {.expected = (const fl_round *[]){round, NULL}};
    if (status == FITLINE_OK)
        status =
            fl_read_answer(arena, (fitline_message){answered.bytes, answered.size}, &message, answer, error);
    fl_text_free(&asked);
    fl_text_free(&answered);
    return status;
}
