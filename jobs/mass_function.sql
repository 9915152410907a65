-- The halo mass function: how many haloes each bin of mass holds, how many are at least that heavy, and their medians.
--
--   relmr sql -f jobs/mass_function.sql -D particles=data/clusters.h5:/particles

-- Positions are arrays, so the centre of mass is one expression.
CREATE VIEW centres AS
SELECT halo, sum(mass) AS mass, sum(pos * mass) / sum(mass) AS centre
FROM $particles
GROUP BY halo;

-- Half of a halo's particles lie within its radius.
CREATE VIEW haloes AS
SELECT halo, c.mass, sqrt(median(array_inner_product(p.pos - c.centre, p.pos - c.centre))) AS radius
FROM $particles p JOIN centres c USING (halo)
GROUP BY halo, c.mass;

-- Eight bins from 10^0.5 to 10^2.5. Bin 0 has the haloes below them, and bin 9 those above.
SELECT width_bucket(log10(mass), 0.5, 2.5, 8) AS bin,
       count(*) AS haloes,
       sum(count(*)) OVER (ORDER BY min(mass) DESC) AS at_least_as_heavy,
       median(mass) AS median_mass,
       median(radius) AS median_radius
FROM haloes
GROUP BY bin
ORDER BY bin;
