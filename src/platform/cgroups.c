/* cgroups(7) and proc(5) describe the files. Any that cannot be read sets no limit. */
#include "platform/cgroups.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "platform/files.h"

typedef struct {
    const char *controller; /* "" for the one hierarchy of version 2 */
    const char *usual_folder;
    void (*read)(const char *folder, fl_cgroup_limits *limits);
} hierarchy;

/* The number after `key` in a group's file; infinity for "max" or -1, which mean no limit. */
static double read_limit(const char *folder, const char *name, const char *key) {
    char path[PATH_MAX], text[2048];
    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= PATH_MAX ||
        !fl_read_start(path, text, sizeof text))
        return INFINITY;
    const char *found = strstr(text, key);
    long long value = found ? strtoll(found + strlen(key), NULL, 10) : 0;
    return value > 0 ? (double)value : INFINITY;
}

static void limit_cores(fl_cgroup_limits *limits, double quota, double period) {
    if (isfinite(period))
        limits->cores = fmin(limits->cores, quota / period);
}

static void read_version_2(const char *folder, fl_cgroup_limits *limits) {
    limits->bytes = fmin(limits->bytes, read_limit(folder, "memory.max", ""));
    limit_cores(limits, read_limit(folder, "cpu.max", ""), read_limit(folder, "cpu.max", " "));
}

/* The second covers groups above the mount, which a container cannot see. */
static void read_memory(const char *folder, fl_cgroup_limits *limits) {
    limits->bytes = fmin(limits->bytes, read_limit(folder, "memory.limit_in_bytes", ""));
    limits->bytes = fmin(limits->bytes, read_limit(folder, "memory.stat", "hierarchical_memory_limit "));
}

static void read_cpu(const char *folder, fl_cgroup_limits *limits) {
    limit_cores(limits, read_limit(folder, "cpu.cfs_quota_us", ""),
                read_limit(folder, "cpu.cfs_period_us", ""));
}

static const hierarchy hierarchies[] = {{"", "/sys/fs/cgroup", read_version_2},
                                        {"memory", "/sys/fs/cgroup/memory", read_memory},
                                        {"cpu", "/sys/fs/cgroup/cpu", read_cpu}};

/* Cuts the next field off the text; "" once there is none. */
static char *take_field(char **text, char separator) {
    char *field = *text, *end = strchr(field, separator);
    *text = end ? end + 1 : field + strlen(field);
    if (end)
        *end = '\0';
    return field;
}

static bool lists(char *items, const char *wanted) {
    do
        if (strcmp(take_field(&items, ','), wanted) == 0)
            return true;
    while (*items);
    return false;
}

/* A mount's paths spell a space as \040. */
static char *unescape(char *path) {
    char *out = path;
    for (const char *in = path; *in; in++) {
        bool is_escape = *in == '\\' && strspn(in + 1, "01234567") >= 3;
        *out++ = (char)(is_escape ? strtol((char[]){in[1], in[2], in[3], '\0'}, NULL, 8) : *in);
        in += is_escape ? 3 : 0;
    }
    *out = '\0';
    return path;
}

/* Lines are ID:CONTROLLERS:PATH. */
static const char *find_group(char *lines, const hierarchy *h) {
    while (*lines) {
        char *line = take_field(&lines, '\n');
        take_field(&line, ':');
        if (lists(take_field(&line, ':'), h->controller))
            return line;
    }
    return "";
}

typedef struct {
    const char *group, *folder; /* the group that is mounted, and where */
} mount;

/* A line is ID PARENT DEVICE GROUP FOLDER OPTIONS... - TYPE SOURCE CONTROLLERS. */
static bool read_mount(char *line, const hierarchy *h, mount *out) {
    char *rest = strstr(line, " - ");
    if (!rest)
        return false;
    rest += strlen(" - ");
    for (int skipped = 0; skipped < 3; skipped++)
        take_field(&line, ' ');
    out->group = unescape(take_field(&line, ' '));
    out->folder = unescape(take_field(&line, ' '));
    const char *type = take_field(&rest, ' ');
    take_field(&rest, ' ');
    return *h->controller ? strcmp(type, "cgroup") == 0 && lists(rest, h->controller)
                          : strcmp(type, "cgroup2") == 0;
}

/* The part of a group's path below a mount, or NULL if the mount does not hold the group. */
static const char *below(const mount *m, const char *group) {
    size_t size = strcmp(m->group, "/") == 0 ? 0 : strlen(m->group);
    bool is_inside = strncmp(group, m->group, size) == 0 && (group[size] == '/' || group[size] == '\0');
    return is_inside && strncmp(group + size, "/..", strlen("/..")) != 0 ? group + size : NULL;
}

static void read_upwards(const char *root, const hierarchy *h, const char *mounted_at, const char *group,
                         fl_cgroup_limits *limits) {
    char folder[PATH_MAX];
    if (snprintf(folder, sizeof folder, "%s%s%s", root, mounted_at, group) >= PATH_MAX)
        return;
    char *within_mount = folder + strlen(root) + strlen(mounted_at);
    h->read(folder, limits);
    for (char *slash; (slash = strrchr(within_mount, '/'));) {
        *slash = '\0';
        h->read(folder, limits);
    }
}

static char *read_list(const char *root, const char *name, fl_arena *arena) {
    const char *path = fl_arena_format(arena, "%s/proc/self/%s", root, name);
    int descriptor = path ? fl_open_to_read(path) : -1;
    fl_text text = {0};
    if (descriptor >= 0)
        fl_text_add_file(&text, descriptor);
    fl_close(descriptor);
    return fl_text_finish(&text, arena);
}

/* Where no mount is known to hold the group, as without /proc, a container has its own at the usual place. */
static void read_hierarchy(const char *root, const hierarchy *h, char *groups, char *mounts,
                           fl_cgroup_limits *limits) {
    const char *group = find_group(groups, h);
    bool was_found = false;
    while (*mounts) {
        mount m;
        if (read_mount(take_field(&mounts, '\n'), h, &m) && below(&m, group)) {
            read_upwards(root, h, m.folder, below(&m, group), limits);
            was_found = true;
        }
    }
    if (!was_found)
        read_upwards(root, h, h->usual_folder, "", limits);
}

fl_cgroup_limits fl_read_cgroup_limits(const char *root) {
    fl_cgroup_limits limits = {INFINITY, INFINITY};
    fl_arena arena = {0};
    const char *groups = read_list(root, "cgroup", &arena), *mounts = read_list(root, "mountinfo", &arena);
    for (size_t i = 0; i < FL_COUNT(hierarchies); i++) {
        /* Copies, since reading cuts them up. */
        char *own_groups = fl_arena_string(&arena, groups), *own_mounts = fl_arena_string(&arena, mounts);
        if (own_groups && own_mounts)
            read_hierarchy(root, &hierarchies[i], own_groups, own_mounts, &limits);
    }
    fl_arena_free(&arena);
    return limits;
}
