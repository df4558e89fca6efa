/* What runs where the pieces are: answering a question, and merging answers. */
#include "pieces/messages.h"

static const fl_round *const rounds[] = {&fl_moments_round, &fl_likelihood_round, &fl_sandwich_round, NULL};

fitline_status fitline_piece_answer(fitline_message bytes, fitline_data *data, const fitline_run *run,
                                    const fitline_writer *writer, fitline_error *error) {
    if (!data || !writer)
        return fl_fail(error, FITLINE_BAD_CALL, "an answer needs data and a writer");
    fl_message_content question = {.expected = rounds};
    FL_TRY(fl_read_message(&fl_question_format, bytes, &question, error));
    fl_arena arena = {0};
    void *answer;
    const fl_round *round = question.round;
    fitline_status status =
        round->answer(&arena, question.body, data, run ? run : &(fitline_run){0}, &answer, error);
    if (status == FITLINE_OK)
        status = fl_write_message(&fl_answer_format, round, round->json(answer), writer, error);
    fl_arena_free(&arena);
    json_decref(question.body);
    return status;
}

static fitline_status merge(fl_arena *arena, const fitline_message *answers, size_t count,
                            const fitline_writer *writer, fitline_error *error) {
    fl_message_content message = {.expected = rounds};
    void *total, *more;
    FL_TRY(fl_read_answer(arena, answers[0], &message, &total, error));
    const fl_round *round = message.round;
    message.expected = (const fl_round *[]){round, NULL};
    for (size_t i = 1; i < count; i++) {
        FL_TRY(fl_read_answer(arena, answers[i], &message, &more, error));
        FL_TRY(round->merge(total, more, error));
    }
    return fl_write_message(&fl_answer_format, round, round->json(total), writer, error);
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
