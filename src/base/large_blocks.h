/* The one thing that arenas ask of the system. src/platform defines it. */
#ifndef FL_BASE_LARGE_BLOCKS_H
#define FL_BASE_LARGE_BLOCKS_H

#include <stddef.h>

enum { FL_HUGE_PAGE_BYTES = 2 << 20 };

/* Asks for huge pages, where there are any. The block starts and ends on their bounds. */
void fl_advise_large_block(char *start, size_t bytes);

#endif
