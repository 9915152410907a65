-- Finds each halo's descendant: the halo of the later snapshot that holds most of its particles.
--
--   relmr sql -f jobs/halo_matching.sql -D output=descendants.h5 \
--       -D earlier='data/snap_098.*.h5:/PartType1' -D later='data/snap_099.*.h5:/PartType1'

-- How many particles each pair of haloes has in common.
CREATE VIEW overlap AS
SELECT a.halo AS halo, b.halo AS descendant, count(*) AS shared
FROM $earlier a JOIN $later b USING (ParticleIDs)
GROUP BY a.halo, b.halo;

-- A halo that splits evenly keeps all its best matches.
COPY (
    SELECT halo, descendant, shared, shared / survivors AS fraction
    FROM overlap
    JOIN (SELECT halo, max(shared) AS shared, sum(shared) AS survivors FROM overlap GROUP BY halo) best
        USING (halo, shared)
    ORDER BY halo, descendant
) TO $output;
