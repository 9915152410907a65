-- A join of two tables of 20 million rows that are made on the spot, so it measures the shuffle and the join, and no disk.
-- For many ranks, raise the three numbers to a few million rows for each rank of the largest point.
-- relmr-scale --strong --ranks 1,2,4,8 --out strong -- sql -f jobs/scaling_strong.sql

-- Each row of s matches one of r.
CREATE VIEW r AS SELECT hash(i) AS k, i % 10 AS a FROM range(20000000);
CREATE VIEW s AS SELECT hash(hash(i, 1) % 20000000) AS k, i % 7 AS b FROM range(20000000);

SELECT a, count(*) AS pairs, sum(b) AS total FROM r JOIN s USING (k) GROUP BY a;
