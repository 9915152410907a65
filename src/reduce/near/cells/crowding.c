// A sample has too few pairs to count, so this goes by its density. It is halved in space until a part has a few rows,
// which are taken to lie evenly in their bounding box. Two of those meet with the chance that their widths give.
#include "reduce/near/cells/crowding.h"

#include <math.h>

enum { MOST_IN_PART = 32, DEEPEST_PART = 256 };

// However many pairs there are, a rank must have room for its rows.
static const double MOST_MEAN_PARTNERS = 8;

// About the side of a cube as large as a ball, over the width of its reach: on the octahedron, and in space.
static const double SIDE_ON_SKY = 0.56;
static const double SIDE_IN_SPACE = 0.82;

typedef struct {
    Sampled *item;
    struct {
        double middle, width;
    } axes[]; // the hash is the last
} Spot;

typedef struct {
    const Geometry *geometry;
    double scales[MOST_AXES + 1]; // by axis: what makes lengths comparable
} Crowd;

static void place_spot(const Geometry *geometry, Spot *spot) {
    for (uint32_t axis = 0; axis <= geometry->axes; axis++) {
        const bool is_real = axis < geometry->ball_axes ||
                             (axis < geometry->axes && geometry->nearness->bands[axis - geometry->ball_axes].is_real);
        const KeyRange reach = spot->item->reach[axis];
        const double width = place_of_key(reach.high, is_real) - place_of_key(reach.low, is_real);
        spot->axes[axis].middle = width < 0 ? 0 : middle_of_keys(reach.low, reach.high, is_real);
        spot->axes[axis].width = width + (width < 0 ? geometry->box[axis] : !is_real);
        if (axis < geometry->ball_axes)
            spot->axes[axis].width *= geometry->nearness->ball.metric == METRIC_SKY ? SIDE_ON_SKY : SIDE_IN_SPACE;
    }
}

static void meet_in_part(const Geometry *geometry, Spot *const *spots, size_t count, double *lengths) {
    // A patch of the sky is flat.
    size_t flat = geometry->nearness->ball.metric == METRIC_SKY ? 0 : SIZE_MAX;
    for (size_t axis = 1; flat != SIZE_MAX && axis < geometry->ball_axes; axis++)
        flat = lengths[axis] < lengths[flat] ? axis : flat;
    for (size_t axis = 0; axis < geometry->axes; axis++)
        lengths[axis] = axis == flat ? 0 : lengths[axis];
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; spots[i]->item->side == LEFT && j < count; j++) {
            double chance = spots[j]->item->side == RIGHT &&
                            spots[i]->axes[geometry->axes].middle == spots[j]->axes[geometry->axes].middle;
            for (size_t axis = 0; chance > 0 && axis < geometry->axes; axis++) {
                const double width = spots[i]->axes[axis].width + spots[j]->axes[axis].width;
                chance *= width < lengths[axis] ? width / lengths[axis] : 1;
            }
            spots[i]->item->partners += (float)chance * spots[j]->item->rows;
            spots[j]->item->partners += (float)chance * spots[i]->item->rows;
        }
}

// Many rows at one place all meet.
static void estimate(const Crowd *crowd, Spot **spots, size_t count, uint32_t depth) {
    const Geometry *geometry = crowd->geometry;
    double lengths[MOST_AXES + 1] = {0};
    double middle = 0;
    uint32_t longest = 0;
    for (uint32_t axis = 0; axis <= geometry->axes; axis++) {
        double ends[] = {INFINITY, -INFINITY};
        for (size_t i = 0; i < count; i++) {
            const double place = spots[i]->axes[axis].middle;
            ends[0] = place < ends[0] ? place : ends[0];
            ends[1] = place > ends[1] ? place : ends[1];
        }
        lengths[axis] = ends[1] - ends[0];
        if (axis == 0 || lengths[axis] * crowd->scales[axis] > lengths[longest] * crowd->scales[longest]) {
            longest = axis;
            middle = ends[0] + lengths[axis] / 2;
        }
    }
    if (count <= MOST_IN_PART) {
        meet_in_part(geometry, spots, count, lengths);
        return;
    }
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        Spot *spot = spots[i];
        spots[i] = spots[below];
        spots[below] = spot;
        below += spot->axes[longest].middle < middle;
    }
    if (below && depth < DEEPEST_PART) {
        estimate(crowd, spots, below, depth + 1);
        estimate(crowd, spots + below, count - below, depth + 1);
        return;
    }
    float rows[] = {0, 0};
    for (size_t i = 0; i < count; i++)
        rows[spots[i]->item->side] += spots[i]->item->rows;
    for (size_t i = 0; i < count; i++)
        spots[i]->item->partners = rows[spots[i]->item->side == LEFT];
}

bool sample_find_partners(Context *ctx, const Geometry *geometry, Buffer *sample) {
    const size_t count = sample->size / sampled_size(geometry);
    const size_t spot_size = sizeof(Spot) + (geometry->axes + 1) * sizeof(((Spot *)NULL)->axes[0]);
    Spot **spots = (Spot **)allocate(ctx, count + 1, sizeof(Spot *) + spot_size);
    if (!spots)
        return false;
    Crowd crowd = {.geometry = geometry};
    for (size_t i = 0; i < count; i++) {
        spots[i] = (Spot *)((char *)(spots + count) + i * spot_size);
        spots[i]->item = (Sampled *)(sample->data + i * sampled_size(geometry));
        place_spot(geometry, spots[i]);
        for (uint32_t axis = 0; axis < geometry->axes; axis++)
            crowd.scales[axis] += spots[i]->axes[axis].width;
    }
    for (uint32_t axis = 0; axis <= geometry->axes; axis++)
        crowd.scales[axis] = axis < geometry->axes ? 1 / fmax(crowd.scales[axis], 1 / FARTHEST) : FARTHEST * FARTHEST;
    estimate(&crowd, spots, count, 0);
    double sums[] = {0, 0};
    for (size_t i = 0; i < count; i++) {
        sums[0] += (double)spots[i]->item->rows;
        sums[1] += (double)spots[i]->item->rows * (double)spots[i]->item->partners;
    }
    for (size_t i = 0; sums[1] > MOST_MEAN_PARTNERS * sums[0] && i < count; i++)
        spots[i]->item->partners *= (float)(MOST_MEAN_PARTNERS * sums[0] / sums[1]);
    free((void *)spots);
    return true;
}
