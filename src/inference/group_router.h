/* Splits blocks of rows by the group of each, for the groups' own models to predict. */
#ifndef FL_INFERENCE_GROUP_ROUTER_H
#define FL_INFERENCE_GROUP_ROUTER_H

#include "model/groups.h"

/* Groups matched to the codes that a table's rows will get. Threads share it. */
typedef struct {
    fl_reading reading; /* codes the group key */
    fl_level_list names;
    uint32_t *group_of_code; /* FL_NO_LEVEL for a level that is no group */
    size_t code_count;
} fl_group_routes;

/* `reading` must have FL_GROUPS among its uses. */
fitline_status fl_group_routes_create(fl_arena *arena, const fitline_groups *groups,
                                      const fl_reading *reading, fl_group_routes *routes,
                                      fitline_error *error);

/* One thread's scratch space. */
typedef struct fl_group_router fl_group_router;

fl_group_router *fl_group_router_create(fl_arena *arena, const fl_group_routes *routes, size_t block_rows);

/* Gives the block's rows, and begins to split them. Fails on a level that is no group. */
fitline_status fl_route_block(fl_group_router *router, const fl_block *block, const fl_rows **rows,
                              fitline_error *error);

/* The complete rows of one group, as a block of their own. */
typedef struct {
    size_t group;
    fl_block block;
    const uint32_t *origins; /* their places in the whole block */
} fl_group_block;

/* NULL after the last. It lasts until the next call. */
const fl_group_block *fl_next_group_block(fl_group_router *router);

#endif
