-- Lists the directed triangles a -> b -> c -> a of a graph.
--
--   relmr sql -f jobs/triangles.sql -D edges=data/graph.h5:/edges
--
-- Any two-way join would first make every path of two edges, and a hub has very many of those.
-- One round sends each edge to a few ranks instead; --explain=8 shows both costs.
SELECT ab.src AS a, bc.src AS b, ca.src AS c
FROM $edges ab
JOIN $edges bc ON bc.src = ab.dst
JOIN $edges ca ON ca.src = bc.dst AND ca.dst = ab.src
WHERE ab.src < bc.src AND ab.src < ca.src -- each triangle once, from its smallest vertex
ORDER BY a, b, c;
