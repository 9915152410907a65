-- Each event's first hit, with the gaps between the event's hits and the wait since the event before it.
--
--   relmr sql -f jobs/first_hits.sql -D hits=data/detector.h5:/hits

-- An event's first hit has no gap, and aggregates skip that NULL.
CREATE VIEW gaps AS
SELECT *, t - lag(t) OVER (PARTITION BY event ORDER BY t) AS gap
FROM $hits;

-- QUALIFY comes after the windows, so they still see all of an event's hits.
CREATE VIEW firsts AS
SELECT event, t, channel,
       count(*) OVER whole AS hits,
       avg(gap) OVER whole AS mean_gap,
       max(gap) OVER whole AS longest_gap
FROM gaps
WINDOW whole AS (PARTITION BY event)
QUALIFY row_number() OVER (PARTITION BY event ORDER BY t, channel) = 1;

SELECT *, t - lag(t) OVER (ORDER BY t) AS wait
FROM firsts
ORDER BY t;
