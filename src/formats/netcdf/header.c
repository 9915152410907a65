// PnetCDF parses the header, on this rank alone. The values are then read without it, by formats/records.
#include "formats/netcdf/header.h"

#include "formats/netcdf/format.h"

#ifndef RELMR_HAVE_PNETCDF
const bool HAS_NETCDF = false;

bool netcdf_read_header(const FileProbe *probe, NetcdfFile *file) {
    return fail(file->arena.ctx, STATUS_FAILED,
                "%s is a classic netCDF file, and this relmr was built without PnetCDF; install that for your MPI "
                "(Debian: libpnetcdf-dev) "
                "and build again, or convert the file with nccopy -4",
                probe->name);
}
#else
#include "base/limits.h"
#include "table/grid/box.h"

#include <errno.h>
#include <pnetcdf.h>
#include <stdio.h>

const bool HAS_NETCDF = true;

typedef struct {
    const FileProbe *probe;
    NetcdfFile *file;
    Arena *arena;
    int id;
} HeaderWalk;

static bool refuse(const HeaderWalk *walk, const char *cause) {
    return cause && fail(walk->arena->ctx, STATUS_FAILED, "cannot read %s, which is cut short or damaged: %s",
                         walk->probe->name, cause);
}

// Takes the result of a call to PnetCDF. Other programs read past padding that is not zero, too.
static bool succeeded(const HeaderWalk *walk, int status) {
    reading_step(walk->arena->ctx);
    return status == NC_NOERR || status == NC_ENULLPAD || refuse(walk, ncmpi_strerror(status));
}

static TypeKind kind_of(nc_type type) {
    static const TypeKind kinds[] = {
        [NC_BYTE] = TYPE_INT8,     [NC_CHAR] = TYPE_STRING,    [NC_SHORT] = TYPE_INT16,  [NC_INT] = TYPE_INT32,
        [NC_FLOAT] = TYPE_FLOAT32, [NC_DOUBLE] = TYPE_FLOAT64, [NC_UBYTE] = TYPE_UINT8,  [NC_USHORT] = TYPE_UINT16,
        [NC_UINT] = TYPE_UINT32,   [NC_INT64] = TYPE_INT64,    [NC_UINT64] = TYPE_UINT64};
    return type > 0 && (size_t)type < COUNT_OF(kinds) ? kinds[type] : TYPE_NULL;
}

static bool read_attribute(const HeaderWalk *walk, int variable, const char *name, NamedValues *attributes) {
    nc_type type = NC_NAT;
    MPI_Offset count = 0;
    if (!succeeded(walk, ncmpi_inq_att(walk->id, variable, name, &type, &count)))
        return false;
    const bool is_text = type == NC_CHAR;
    Attribute attribute = {.kind = count <= LIMIT_VALUE_BYTES / (is_text ? 1 : 8) ? kind_of(type) : TYPE_NULL,
                           .count = (uint32_t)count};
    char *values = attribute.kind != TYPE_NULL
                       ? arena_allocate(walk->arena, attribute.count + 1, is_text ? 1 : kind_size(attribute.kind))
                       : NULL;
    if (values && count > 0 && !succeeded(walk, ncmpi_get_att(walk->id, variable, name, values)))
        return false;
    attribute.values =
        values && is_text ? arena_copy(walk->arena, &(Bytes){values, strlen(values)}, sizeof(Bytes)) : values;
    attribute.count = is_text ? 1 : attribute.count;
    return named_values_add(walk->arena, attributes,
                            value_of_attribute(arena_copy(walk->arena, name, strlen(name)), attribute));
}

static bool read_attributes(const HeaderWalk *walk, int variable, char *name, NamedValues *attributes) {
    int count = 0;
    bool ok = succeeded(walk, ncmpi_inq_varnatts(walk->id, variable, &count));
    for (int i = 0; ok && i < count; i++)
        ok = succeeded(walk, ncmpi_inq_attname(walk->id, variable, i, name)) &&
             read_attribute(walk, variable, name, attributes);
    return ok;
}

static bool place_variable(const HeaderWalk *walk, int number, int unlimited, NetcdfVariable *variable) {
    const NetcdfFile *file = walk->file;
    MPI_Offset start = 0;
    MPI_Offset record_bytes = 0;
    if (!succeeded(walk, ncmpi_inq_varoffset(walk->id, number, &start)) ||
        !succeeded(walk, ncmpi_inq_recsize(walk->id, &record_bytes)))
        return false;
    const uint64_t rows = variable->rank ? variable_extent(file, variable, 0) : 1;
    uint128 items = 1;
    for (uint32_t axis = 1; axis < variable->rank && items <= INT64_MAX; axis++)
        items *= variable_extent(file, variable, axis);
    const uint128 row_bytes =
        min_u64(INT64_MAX, items > INT64_MAX ? INT64_MAX : (uint64_t)items) * (uint128)variable_item_bytes(variable);
    const bool is_in_records = variable->rank > 0 && variable->dimensions[0] == unlimited;
    variable->start = (uint64_t)start;
    variable->row_items = (uint64_t)items;
    variable->stride = is_in_records ? (uint64_t)record_bytes : (uint64_t)row_bytes;
    return (row_bytes > 0 && row_bytes <= variable->stride && variable->stride <= INT64_MAX &&
            (rows == 0 || variable->start + (uint128)(rows - 1) * variable->stride + row_bytes <= walk->probe->size)) ||
           refuse(walk, arena_printf(walk->arena, "the variable %s goes on past the end of the file", variable->name));
}

static bool read_variable(const HeaderWalk *walk, int number, int unlimited, char *name) {
    NetcdfVariable *variable = &walk->file->variables[number];
    nc_type type = NC_NAT;
    int rank = 0;
    int *dimensions =
        succeeded(walk, ncmpi_inq_varndims(walk->id, number, &rank)) ? ARENA_NEW(walk->arena, int, (size_t)rank) : NULL;
    if (!dimensions || !succeeded(walk, ncmpi_inq_var(walk->id, number, name, &type, NULL, dimensions, NULL)))
        return false;
    *variable = (NetcdfVariable){.name = arena_copy(walk->arena, name, strlen(name)),
                                 .kind = kind_of(type),
                                 .rank = (uint32_t)rank,
                                 .dimensions = dimensions};
    bool is_sound = variable->kind != TYPE_NULL && rank <= MOST_AXES && name[0] && !strchr(name, '/');
    for (int i = 0; i < rank; i++)
        is_sound &= dimensions[i] >= 0 && (uint32_t)dimensions[i] < walk->file->dimension_count;
    return variable->name &&
           (is_sound || refuse(walk, "a variable has a wrong name, type or dimension, or more than 32 dimensions")) &&
           place_variable(walk, number, unlimited, variable) &&
           read_attributes(walk, number, name, &variable->attributes);
}

static bool read_contents(const HeaderWalk *walk, char *name) {
    NetcdfFile *file = walk->file;
    int dimensions = 0;
    int variables = 0;
    int unlimited = -1;
    bool ok =
        succeeded(walk, ncmpi_inq(walk->id, &dimensions, &variables, NULL, &unlimited)) &&
        (file->dimensions = ARENA_NEW(walk->arena, NetcdfDimension, file->dimension_count = (uint32_t)dimensions)) &&
        (file->variables = ARENA_NEW(walk->arena, NetcdfVariable, file->variable_count = (uint32_t)variables));
    for (int i = 0; ok && i < dimensions; i++) {
        MPI_Offset length = 0;
        ok = succeeded(walk, ncmpi_inq_dim(walk->id, i, name, &length)) &&
             (length >= 0 || refuse(walk, "a dimension's length is negative"));
        file->dimensions[i] =
            (NetcdfDimension){ok ? arena_copy(walk->arena, name, strlen(name)) : NULL, (uint64_t)length};
    }
    for (int i = 0; ok && i < variables; i++)
        ok = read_variable(walk, i, unlimited, name);
    return ok && read_attributes(walk, NC_GLOBAL, name, &file->attributes) && !failed(walk->arena->ctx);
}

bool netcdf_read_header(const FileProbe *probe, NetcdfFile *file) {
    Context *ctx = file->arena.ctx;
    HeaderWalk walk = {.probe = probe, .file = file, .arena = &file->arena};
    if (!ctx->comm)
        return fail(ctx, STATUS_NEEDS_MPI, "%s is classic netCDF, which only a context with MPI can read", probe->name);
    // MPI takes what stands before a colon in a name for a kind of file system.
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", probe->descriptor);
    reading_begin(ctx, probe->name, probe->size);
    errno = 0;
    const int status = ncmpi_open(MPI_COMM_SELF, path, NC_NOWRITE, MPI_INFO_NULL, &walk.id);
    // PnetCDF takes a read that failed for a wrong format.
    bool ok = (status == NC_NOERR || errno != EIO ||
               fail(ctx, STATUS_FAILED, "cannot read %s: %s", probe->name, strerror(EIO))) &&
              succeeded(&walk, status);
    if (ok) {
        // What lies past the end of the file is read as zeros, which may well parse. No name is longer than the header.
        MPI_Offset size = 0;
        char *name = succeeded(&walk, ncmpi_inq_header_size(walk.id, &size)) &&
                             ((uint64_t)size <= probe->size || refuse(&walk, "the file ends inside its header"))
                         ? allocate(ctx, (size_t)size + 1, 1)
                         : NULL;
        ok = name && read_contents(&walk, name);
        free(name);
        (void)ncmpi_close(walk.id);
    }
    reading_end(ctx);
    return ok;
}
#endif
