-- The five operations from which the rest of relational algebra is built,
-- on R = {(a, 1), (b, 2)} and S = {(b, 2), (c, 3)}.
CREATE VIEW R AS SELECT * FROM 'data/textbook.h5:/R';
CREATE VIEW S AS SELECT * FROM 'data/textbook.h5:/S';

-- Selection: the map keeps a row or drops it, and nothing is shuffled.
SELECT * FROM R WHERE value > 1;

-- Projection: the key is the columns that remain, and the reducer emits each key once.
SELECT DISTINCT name FROM R ORDER BY name;

-- Union: the key is the whole row, so the two copies of (b, 2) meet.
SELECT * FROM R UNION SELECT * FROM S ORDER BY name;

-- Difference: the reducer emits the keys that came from R alone.
SELECT * FROM R EXCEPT SELECT * FROM S;

-- Product: there is no key, so every rank gets all of one side.
SELECT * FROM R CROSS JOIN S ORDER BY R.name, S.name;
