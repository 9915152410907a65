-- The join of scaling_strong.sql, with 10 million rows of each table for every rank. relmr-scale sets $ranks.
-- relmr-scale --weak --ranks 1,2,4,8 --out weak -- sql -f jobs/scaling_weak.sql

CREATE VIEW r AS SELECT hash(i) AS k, i % 10 AS a FROM range($ranks * 10000000);
CREATE VIEW s AS SELECT hash(hash(i, 1) % ($ranks * 10000000)) AS k, i % 7 AS b FROM range($ranks * 10000000);

SELECT a, count(*) AS pairs, sum(b) AS total FROM r JOIN s USING (k) GROUP BY a;
