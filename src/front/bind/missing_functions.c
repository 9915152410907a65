// Functions that other systems have and relmr does not. They are no misspelling of one of ours, so they get no guess.
#include "front/bind/bind_state.h"

#include <strings.h>

static const char FIRST[] =
    "rows have no order of their own, so write arg_min(x, key), any_value(x), or first_value(x) OVER (...)";
static const char LAST[] = "rows have no order of their own, so write arg_max(x, key), or last_value(x) OVER (...)";
static const char LIST[] = "an array has a fixed length, so write string_agg(x) for the values of a group";
static const char COUNT[] = "count(DISTINCT x) is exact";
static const char QUANTILE[] = "quantile_cont(x, fraction) is exact";
static const char MEAN[] = "for positive values, write exp(avg(ln(x)))";
static const char SUM[] = "sum(x) is exact";
static const char RANDOM[] = "hash(rowid) gives random bits that repeat from run to run";
static const char SKY[] = "sky_distance(ra1, dec1, ra2, dec2) gives the angle between two positions, all in degrees";
static const char CONE[] = "write sky_distance(ra1, dec1, ra2, dec2) <= radius, all in degrees";
static const char EARTH[] = "earth_distance(lon1, lat1, lon2, lat2) takes degrees and gives metres";
static const char DISTANCE[] = "write array_distance([x1, y1], [x2, y2]) in space, sky_distance(ra1, dec1, ra2, dec2) "
                               "on the sky, or earth_distance(lon1, lat1, lon2, lat2) on the Earth";

static const struct {
    const char *name;
    const char *remedy; // or NULL
} MISSING[] = {
    {"first", FIRST},
    {"arbitrary", FIRST},
    {"last", LAST},
    {"list", LIST},
    {"array_agg", LIST},
    {"product", "for positive values, write exp(sum(ln(x)))"},
    {"geomean", MEAN},
    {"geometric_mean", MEAN},
    {"weighted_avg", "write sum(x * weight) / sum(weight)"},
    {"mad", "write median(abs(x - m)), where a subquery gives m as median(x) OVER (...)"},
    {"histogram", "count the rows of each width_bucket(x, low, high, n)"},
    {"approx_count_distinct", COUNT},
    {"approx_quantile", QUANTILE},
    {"reservoir_quantile", QUANTILE},
    {"fsum", SUM},
    {"kahan_sum", SUM},
    {"favg", "avg(x) is exact"},
    {"std", "write stddev_samp(x) or stddev_pop(x)"},
    {"var", "write var_samp(x) or var_pop(x)"},
    {"rand", RANDOM},
    {"random", RANDOM},
    {"angular_separation", SKY},
    {"angular_distance", SKY},
    {"separation", SKY},
    {"q3c_dist", SKY},
    {"skydistancedegrees", SKY},
    {"q3c_join", CONE},
    {"q3c_radial_query", CONE},
    {"haversine", EARTH},
    {"haversine_distance", EARTH},
    {"great_circle_distance", EARTH},
    {"st_distance_sphere", EARTH},
    {"st_distancesphere", EARTH},
    {"distance", DISTANCE},
    {"euclidean_distance", DISTANCE},
    {"l2_distance", DISTANCE},
    {"st_distance", DISTANCE},
    {"st_dwithin", DISTANCE},
    {"any", NULL},
    {"all", NULL},
    {"now", NULL},
    {"today", NULL},
    {"age", NULL},
    {"time", NULL},
    {"date_sub", NULL},
    {"md5", NULL},
    {"hex", NULL},
    {"bin", NULL},
    {"int", NULL},
    {"float", NULL},
    {"sinc", NULL},
    {"exp2", NULL},
};

bool explain_missing_function(Context *ctx, const char *name) {
    for (size_t i = 0; i < COUNT_OF(MISSING); i++)
        if (strcasecmp(name, MISSING[i].name) == 0)
            return !fail(ctx, STATUS_USAGE, "no function '%s'%s%s", name, MISSING[i].remedy ? "; " : "",
                         MISSING[i].remedy ? MISSING[i].remedy : "");
    return false;
}
