-- Adds up the exposures of good nights, by kind of target and band.
--
-- A star join: one large table holds a key of each small one. Every rank gets a copy of the
-- small tables, and the observations stream past them without a shuffle.
SELECT targets.kind, bands.name AS band, count(*) AS exposures, sum(seconds) AS seconds
FROM 'data/survey.h5:/observations' observations
JOIN 'data/survey.h5:/targets' targets USING (target)
JOIN 'data/survey.h5:/bands' bands USING (band)
JOIN 'data/survey.h5:/nights' nights USING (night)
WHERE nights.seeing < 1
GROUP BY 1, 2
ORDER BY 1, 2;
