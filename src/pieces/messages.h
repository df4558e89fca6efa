/* Questions and answers as bytes, for any kind of round. */
#ifndef FL_PIECES_MESSAGES_H
#define FL_PIECES_MESSAGES_H

#include "pieces/round.h"
#include "saved/document.h"

extern const fl_document_format fl_question_format, fl_answer_format;

typedef struct {
    const fl_round *const *expected; /* the rounds that it may be of, and then NULL */
    const fl_round *round;
    json_t *body; /* the reader releases it */
} fl_message_content;

/* Releases `body`, which may be NULL after a failed allocation. */
fitline_status fl_write_message(const fl_document_format *format, const fl_round *round, json_t *body,
                                const fitline_writer *writer, fitline_error *error);

fitline_status fl_read_message(const fl_document_format *format, fitline_message bytes,
                               fl_message_content *message, fitline_error *error);

/* The same for an answer, whose body it turns into the round's object. */
fitline_status fl_read_answer(fl_arena *arena, fitline_message bytes, fl_message_content *message, void **out,
                              fitline_error *error);

#endif
