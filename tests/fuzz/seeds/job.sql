-- A job.
CREATE OR REPLACE VIEW v(a, b) AS SELECT t.* EXCLUDE (t.c, "d e"), 1e3 x FROM 'f.h5:/t' AS t;;
COPY (SELECT DISTINCT a, count(*) FILTER (WHERE b > $least) FROM v GROUP BY ALL HAVING sum(DISTINCT b) > 0) TO $out;
COPY v TO 'v.csv' /* done /* nested */ */
