-- Lists the vertices of a directed graph that can be reached from one of them.
--
--   relmr sql -f jobs/reachability.sql -D edges=data/graph.h5:/edges -D start=1
--
-- Each iteration follows the edges out of the vertices that the one before found.
-- UNION drops those that were found earlier, so cycles do no harm.
WITH RECURSIVE reached(vertex) AS (
    SELECT $start
    UNION
    SELECT dst FROM reached JOIN $edges ON src = vertex
)
SELECT vertex FROM reached ORDER BY vertex;
