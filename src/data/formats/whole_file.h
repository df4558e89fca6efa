/* For formats that are not read in order: a pipe or a compressed file is copied first. */
#ifndef FL_DATA_FORMATS_WHOLE_FILE_H
#define FL_DATA_FORMATS_WHOLE_FILE_H

#include "data/formats/signature.h"
#include "platform/spill.h"

/* An empty spill for a copy of the input called `name`, freed with `arena`. NULL when memory runs out. */
fl_spill *fl_input_copy_create(fl_arena *arena, const char *name);

/* Takes over the file's input, and gives one that is not compressed and can be read at any offset. That one
 * is open, and is closed with `arena`. */
fitline_status fl_take_whole_file(fl_arena *arena, fl_found_file *file, const fitline_run *run,
                                  fl_raw_input *out, fitline_error *error);

#endif
