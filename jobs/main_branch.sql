-- Follows each final halo back in time, always to its largest progenitor.
--
--   relmr sql -f jobs/main_branch.sql -D haloes=data/trees.h5:/haloes

-- Of equally large progenitors, the one with the lowest number is the main one.
CREATE VIEW main_progenitors AS
SELECT descendant, snapshot, particles, min(halo) AS halo
FROM $haloes
JOIN (SELECT descendant, max(particles) AS particles FROM $haloes GROUP BY descendant) largest
    USING (descendant, particles)
GROUP BY descendant, snapshot, particles;

-- An iteration takes all trees one step back. A tree has no cycle, so UNION ALL is enough.
WITH RECURSIVE branch AS (
    SELECT halo AS root, snapshot, halo, particles FROM $haloes WHERE descendant = -1
    UNION ALL
    SELECT branch.root, p.snapshot, p.halo, p.particles
    FROM branch JOIN main_progenitors p ON p.descendant = branch.halo
)
SELECT * FROM branch ORDER BY root, snapshot DESC;
