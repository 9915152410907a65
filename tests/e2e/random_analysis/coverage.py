"""The forms that the queries must cover. They are listed apart from the generator, so that it cannot lose one."""

import itertools
import re

FUNCTIONS = """
    count sum avg min max median quantile_cont quantile_disc percentile_cont mode arg_min arg_max any_value count_if
    bool_and bool_or var_samp var_pop stddev_samp stddev_pop corr covar_samp covar_pop regr_slope regr_intercept
    string_agg row_number rank dense_rank percent_rank cume_dist ntile lag lead first_value last_value nth_value
    grouping width_bucket substring regexp_matches regexp_extract regexp_replace TRY_CAST DECIMAL list_sum list_avg
    list_min list_max array_inner_product"""
PHRASES = """
    ROWS BETWEEN; RANGE BETWEEN; GROUPS BETWEEN; MONTH PRECEDING; IGNORE NULLS; WINDOW; QUALIFY; DISTINCT ON; HAVING
    FILTER (WHERE; (DISTINCT; ROLLUP; CUBE; GROUPING SETS; LATERAL; EXISTS; NOT IN (; >= ANY (; <= ALL (; FULL JOIN
    OFFSET; WITH ORDINALITY; JOIN range(; , unnest(; .06 - 0.01; ARRAY[; EXCEPT; INTERSECT"""
WORDS = re.split(r"; |\n +", PHRASES.strip())
FEATURES = ["window", "aggregate", "grouping sets", "QUALIFY", "DISTINCT ON", "LIMIT", "series"]
PLACES = [
    "correlated subquery",
    "view",
    "shared WITH",
    "set operation",
    "recursion",
    "filtered subquery",
    "window's input",
]

EVERYTHING = {*FUNCTIONS.split(), *WORDS, *itertools.product(FEATURES, PLACES)}


def forms_of(case):
    text = case.views[0] + case.query[0]
    return {*re.findall(r"(\w+)\(", text), *(words for words in WORDS if words in text), *case.combinations}
