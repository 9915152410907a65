#include "expr/space.h"

#include "types/number_text.h"

bool refuse_latitude(Context *ctx, double latitude) {
    char text[NUMBER_TEXT_BYTES];
    number_text(TYPE_FLOAT64, &latitude, 0, text);
    return fail(ctx, STATUS_FAILED,
                "the latitude %s is outside -90 to 90; a position is a longitude and then a latitude, in degrees",
                text);
}

bool refuse_box(Context *ctx, double box) {
    char text[NUMBER_TEXT_BYTES];
    number_text(TYPE_FLOAT64, &box, 0, text);
    return fail(ctx, STATUS_FAILED, "the side of a periodic box must be positive, but it is %s", text);
}
