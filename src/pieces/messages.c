/* Questions and answers as bytes, for every kind of round. */
#include <errno.h>

#include "pieces/round.h"
#include "saved/document.h"

static const fl_document_format question_format = {"fitline question", 1, NULL};
static const fl_document_format answer_format = {"fitline answer", 1, NULL};

static const fl_round *const rounds[] = {&fl_moments_round, &fl_likelihood_round, &fl_sandwich_round};

typedef struct {
    const fl_round *round;
    json_t *body; /* its own reference, or NULL */
} message;

static fitline_status write_message(const fl_document_format *format, const fl_round *round, json_t *body,
                                    const fitline_writer *writer, fitline_error *error) {
    json_t *content = json_pack("{ss so}", "round", round->name, "body", body);
    return fl_document_save(format, content, (fl_place){.writer = writer}, error);
}

static fitline_status read_content(json_t *content, void *out, fitline_error *error) {
    const char *name = json_string_value(json_object_get(content, "round"));
    for (size_t i = 0; name && i < FL_COUNT(rounds); i++)
        if (strcmp(name, rounds[i]->name) == 0) {
            *(message *)out = (message){rounds[i], json_incref(json_object_get(content, "body"))};
            return FITLINE_OK;
        }
    return fl_malformed(error, "round");
}

static fitline_status read_message(const fl_document_format *format, fitline_message bytes, message *out,
                                   fitline_error *error) {
    return fl_document_load(format, (fl_place){.bytes = bytes.bytes, .size = bytes.size}, read_content, out,
                            error);
}

/* `*round` is set if it is NULL, and must otherwise be that of the answer. */
static fitline_status read_answer(fl_arena *arena, fitline_message bytes, const fl_round **round, void **out,
                                  fitline_error *error) {
    message answer = {0};
    FL_TRY(read_message(&answer_format, bytes, &answer, error));
    *round = *round ? *round : answer.round;
    fitline_status status = *round == answer.round
                                ? answer.round->read(arena, answer.body, out, error)
                                : fl_fail(error, FITLINE_BAD_DATA, "an answer is to another question");
    json_decref(answer.body);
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
        write_message(&question_format, round, question, &(fitline_writer){collect, &asked}, error);
    if (status == FITLINE_OK && !pieces->ask(pieces->context, (fitline_message){asked.bytes, asked.size},
                                             &(fitline_writer){collect, &answered}))
        status = fl_fail(error, FITLINE_CANCELLED, "the pieces gave no answer");
    if (asked.failed || answered.failed)
        status = fl_no_memory(error);
    if (status == FITLINE_OK)
        status = read_answer(arena, (fitline_message){answered.bytes, answered.size}, &round, answer, error);
    fl_text_free(&asked);
    fl_text_free(&answered);
    return status;
}

fitline_status fitline_piece_answer(fitline_message bytes, fitline_data *data, const fitline_run *run,
                                    const fitline_writer *writer, fitline_error *error) {
    if (!data || !writer)
        return fl_fail(error, FITLINE_BAD_CALL, "an answer needs data and a writer");
    message question = {0};
    FL_TRY(read_message(&question_format, bytes, &question, error));
    fl_arena arena = {0};
    void *answer;
    const fl_round *round = question.round;
    fitline_status status =
        round->answer(&arena, question.body, data, run ? run : &(fitline_run){0}, &answer, error);
    if (status == FITLINE_OK)
        status = write_message(&answer_format, round, round->json(answer), writer, error);
    fl_arena_free(&arena);
    json_decref(question.body);
    return status;
}

static fitline_status merge(fl_arena *arena, const fitline_message *answers, size_t count,
                            const fitline_writer *writer, fitline_error *error) {
    const fl_round *round = NULL;
    void *total, *more;
    FL_TRY(read_answer(arena, answers[0], &round, &total, error));
    for (size_t i = 1; i < count; i++) {
        FL_TRY(read_answer(arena, answers[i], &round, &more, error));
        FL_TRY(round->merge(total, more, error));
    }
    return write_message(&answer_format, round, round->json(total), writer, error);
}

fitline_status fitline_answers_merge(const fitline_message *answers, size_t count,
                                     const fitline_writer *writer, fitline_error *error) {
    if (!answers || count == 0 || !writer)
        return fl_fail(error, FITLINE_BAD_CALL, "merging needs answers and a writer");
    fl_arena arena = {0};
    fitline_status status = merge(&arena, answers, count, writer, error);
    fl_arena_free(&arena);
    return status;
}
