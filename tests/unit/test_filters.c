// Our filters beside those of a program that uses relmr as a library.
#include "formats/hdf5/file/library.h"
#include "formats/hdf5/stream/codecs.h"
#include "formats/hdf5/stream/filters.h"

#include "unit.h"

// NOLINTNEXTLINE(readability-non-const-parameter): the signature is HDF5's
static size_t pass(unsigned flags, size_t count, const unsigned *parameters, size_t size, size_t *room, void **chunk) {
    (void)flags;
    (void)count;
    (void)parameters;
    (void)room;
    (void)chunk;
    return size;
}

// 0 when the filter is not registered.
static unsigned abilities_of(H5Z_filter_t filter) {
    unsigned abilities = 0;
    return H5Zget_filter_info(filter, &abilities) < 0 ? 0 : abilities;
}

static void a_programs_own_filter_stays(void **state) {
    (void)state;
    hdf5_silence();
    for (size_t own = 0; own < CODEC_COUNT; own++) {
        const H5Z_class2_t filter = {H5Z_CLASS_T_VERS, CODECS[own].filter, 1, 1, "the program's", NULL, NULL, pass};
        assert_true(H5Zregister(&filter) >= 0);
        filter_register_all();
        for (size_t i = 0; i < CODEC_COUNT; i++) {
            const unsigned ours = CODECS[i].unpack ? H5Z_FILTER_CONFIG_DECODE_ENABLED : 0;
            const unsigned both = H5Z_FILTER_CONFIG_DECODE_ENABLED | H5Z_FILTER_CONFIG_ENCODE_ENABLED;
            assert_int_equal(abilities_of(CODECS[i].filter), i <= own ? both : ours);
        }
    }
}

static void the_list_names_what_is_built_in(void **state) {
    (void)state;
    assert_non_null(strstr(codecs_built_in(), "deflate"));
    for (size_t i = 0; i < CODEC_COUNT; i++)
        assert_int_equal(strstr(codecs_built_in(), CODECS[i].name) != NULL, CODECS[i].unpack != NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_programs_own_filter_stays),
        cmocka_unit_test(the_list_names_what_is_built_in),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
