/* Whole reads and writes of descriptors, and temporary files. No descriptor passes to a child process. */
#ifndef FL_PLATFORM_FILES_H
#define FL_PLATFORM_FILES_H

#include <stdio.h>

#include "base/text.h"

/* These fail as open and fopen do, with errno set. */
int fl_open_to_read(const char *path);
FILE *fl_open_stream(const char *path);

void fl_close(int descriptor);

/* As much of a small file as fits, with a terminating zero. */
bool fl_read_start(const char *path, char *buffer, size_t size);

/* These return 0, or an errno value. */
int fl_write_all(int descriptor, const char *bytes, size_t size);
int fl_write_at(int descriptor, int64_t offset, const char *bytes, size_t size);
/* Fills the buffer unless the file ends. */
int fl_read_at(int descriptor, int64_t offset, char *buffer, size_t size, size_t *got);
/* Appends the whole of a file that can seek. */
int fl_text_add_file(fl_text *text, int descriptor);
/* Makes the content of one file that of another. */
int fl_copy_file(int from, int to);

/* TMPDIR, or else /tmp. */
const char *fl_temporary_folder(void);
/* A file there with no name, which goes when it is closed. Returns its descriptor, or -1 with errno set. */
int fl_open_temporary(void);
/* The same with a name, which the caller removes. */
int fl_open_named_temporary(char *path, size_t size);

/* Memory that is backed by a temporary file, until the arena is freed. A failure says "cannot ACTION" and
 * the folder. */
fitline_status fl_map_temporary(fl_arena *arena, size_t bytes, const char *action, void **out,
                                fitline_error *error);

#endif
