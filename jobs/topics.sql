-- Gives each topic the dates of its articles. Both maps emit the article as the key,
-- and the reducer pairs the rows that share one.
CREATE VIEW dated AS
SELECT topic, article, date
FROM 'data/articles.h5:/topics' topics
JOIN 'data/articles.h5:/dates' dates USING (article);

SELECT * FROM dated ORDER BY topic, article;

SELECT topic, count(*) AS articles, max(date) AS latest FROM dated GROUP BY topic ORDER BY topic;
