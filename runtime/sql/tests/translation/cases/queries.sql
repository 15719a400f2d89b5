SELECT k, p FROM quote QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts DESC) = 1 ORDER BY k ==> x|2;y|3
SELECT k, SUM(p) FROM quote GROUP BY ALL ORDER BY k ==> x|3;y|3
SELECT k, k || MAX(p) AS m, m || '!', 'c', (SELECT MAX(id) FROM t), RANK() OVER (ORDER BY k) FROM quote GROUP BY ALL ORDER BY k ==> x|x2|x2!|c|3|1;y|y3|y3!|c|3|2
SELECT *, COUNT(*) FROM (SELECT k FROM quote) GROUP BY ALL ORDER BY k ==> x|2;y|1
SELECT COUNT(*) FROM quote GROUP BY ALL ==> 3
SELECT k, GROUPING(k), SUM(p) FROM quote GROUP BY ROLLUP (k) ORDER BY 1 ==> x|0|3;y|0|3;~|1|6
SELECT k, COUNT(*) FROM quote GROUP BY GROUPING SETS ((k), ()) ORDER BY 1 ==> x|2;y|1;~|3
SELECT 'c' AS c, 7 AS seven, UPPER(k)::VARCHAR(1) AS u, COUNT(*) n FROM quote GROUP BY c, seven, u, 'z' HAVING n > 1 ==> c|7|X|2
SELECT SUM(p) AS p FROM quote GROUP BY k HAVING SUM(p) > 2 ORDER BY SUM(p), p ==> 3;3
SELECT id FROM t ORDER BY name DESC ==> 3;2;1
SELECT id FROM t ORDER BY name ==> 1;2;3
SELECT id FROM t ORDER BY name DESC NULLS LAST, 'constant' ==> 2;1;3
SELECT -id AS id FROM t ORDER BY id ==> -3;-2;-1
SELECT TOP 1 id FROM t ORDER BY id ==> 1
SELECT id FROM t ORDER BY id LIMIT 1 OFFSET 1 ==> 2
SELECT id FROM t ORDER BY id OFFSET 2 ROWS FETCH FIRST 5 ROWS ONLY ==> 3
SELECT COUNT(*) FROM (SELECT id FROM t LIMIT NULL) ==> 3
SELECT (SELECT COUNT(*) FROM t SAMPLE (2 ROWS)), (SELECT COUNT(*) FROM t x TABLESAMPLE (100)) ==> 2|3
SELECT 1 FROM DUAL ==> 1
-- Aliases from the select list, which a column of the same name hides.
SELECT id + 1 AS a, a * 2 AS b, (SELECT MAX(id) FROM s) AS m, m + b, name::VARCHAR(1) AS c, c || c FROM t WHERE b = 4 AND c = 'a' ==> 2|4|4|8|a|aa
SELECT id + 10 AS id, id + 1 FROM t WHERE id = 1 ==> 11|2
SELECT id, RANK() OVER (ORDER BY id DESC) r FROM t QUALIFY r = 1 ==> 3|1
SELECT nme FROM t ==> error: column NME does not exist; did you mean `NAME`?
SELECT x.id FROM t ==> error: nothing in FROM is named X
SELECT id FROM t, s ==> error: Ambiguous
SELECT * FROM absent ==> error: table ABSENT does not exist
-- Wildcards.
SELECT * EXCLUDE (amt) REPLACE (id * 2 AS id) RENAME (name AS n) FROM t WHERE id = 1 ==> 2|a
SELECT s.* EXCLUDE del, t.* FROM t JOIN s ON t.id = s.id WHERE t.id = 2 ==> 2|B|25.00|2|b|20.00
SELECT * FROM (SELECT name, id FROM t) FULL JOIN (SELECT amt, id FROM s) USING (id) ORDER BY id ==> 1|a|10.00;2|b|25.00;3|~|~;4|~|40.00
SELECT * FROM t NATURAL JOIN s ==> 1|a|10.00|true
-- Joins.
SELECT trade.k, p FROM trade ASOF JOIN quote MATCH_CONDITION (trade.ts >= quote.ts) ON trade.k = quote.k ORDER BY 1 ==> x|1;y|~
SELECT a.k, p FROM trade a ASOF JOIN quote b MATCH_CONDITION (a.ts < b.ts) USING (k) ORDER BY 1 ==> x|2;y|3
SELECT COUNT(*) FROM t JOIN s ==> 9
SELECT t.id + 1 AS b, b * 2 AS c, s.name FROM t JOIN s ON c = s.id ==> 2|4|d
SELECT t.id + 1 AS b, p FROM t LEFT JOIN s ON b = s.id JOIN quote ON p = b ORDER BY b ==> 2|2;3|3
SELECT t.id + 9 AS p FROM t JOIN quote ON p = t.id ORDER BY 1 ==> 10;11;12
SELECT MAX(t.id) AS day FROM trade a JOIN quote b ON DATEADD(day, 1, b.ts) = a.ts JOIN t ON t.id = p ==> 1
SELECT COUNT(s.id) FROM t LEFT JOIN (s JOIN quote ON s.id = p) ON t.id = s.id ==> 2
SELECT n FROM t, LATERAL (SELECT COUNT(*) n FROM s WHERE s.id <= t.id) ORDER BY id ==> 1;2;2
CREATE SCHEMA other; CREATE TABLE other.t (id INT); INSERT INTO db.other.t VALUES (2);
SELECT main.t.name, db.other.t.id FROM main.t JOIN other.t ON main.t.id = other.t.id ==> b|2
SELECT id FROM IDENTIFIER('other.t') ==> 2
-- Subqueries.
SELECT id FROM t WHERE id NOT IN (SELECT id FROM s) OR id > ALL (SELECT id FROM s) ==> 3
SELECT id FROM t WHERE (id, name) IN (SELECT id, name FROM s) AND (id, name) IN ((1, 'a'), (5, 'e')) AND (id, 1) <> (2, 1) ==> 1
SELECT i FROM one WHERE 42 IN (SELECT digits FROM one) AND i = ANY (SELECT id FROM t) ==> 3
SELECT (SELECT MAX(t.id) FROM t WHERE t.id < o.id) FROM t o ORDER BY id ==> ~;1;2
-- Set operations keep every branch's decimals.
SELECT id FROM t MINUS SELECT id FROM s ==> 3
SELECT i FROM one UNION ALL SELECT 1.5 UNION ALL SELECT NULL ORDER BY i ==> 1.5;3.0;~
SELECT 1 UNION SELECT 2 INTERSECT SELECT 3 ==> 1
(SELECT id FROM t ORDER BY id DESC LIMIT 1) UNION ALL (SELECT 0) ORDER BY 1 ==> 0;3
SELECT 1 a, 2 b UNION ALL BY NAME SELECT 3 c, 4 a ORDER BY a ==> 1|2|~;4|~|3
SELECT column1, column2 FROM VALUES (1::INT, 'a'), (2.5, NULL) ==> 1.0|a;2.5|~
SELECT b, column2 FROM (VALUES (1, 'a')) v (b) ==> 1|a
SELECT $1, v.$2 FROM (VALUES (1, 'a')) v ==> 1|a
-- Common table expressions.
WITH t (n) AS (SELECT MAX(id) FROM t), u AS (SELECT n + 1 AS n FROM t) SELECT n FROM u ==> 4
WITH c AS (SELECT 1 n, 'a' p UNION ALL SELECT n * 100000, p || 'b' FROM c WHERE n < 1000000) SELECT * FROM c ==> 1|a;100000|ab;10000000000|abb
WITH RECURSIVE days (d) AS (SELECT d FROM one UNION ALL SELECT DATEADD(day, 1, d) FROM days WHERE d < '2024-02-01') SELECT * FROM days ==> 2024-01-31;2024-02-01
-- Table functions.
SELECT SEQ4(), ROW_NUMBER() OVER (ORDER BY SEQ4()), DATEADD(day, SEQ8(), '2024-01-01'::DATE) FROM TABLE(GENERATOR(ROWCOUNT => 2)) ==> 0|1|2024-01-01;1|2|2024-01-02
SELECT SEQ4() FROM t ==> 0;1;2
SELECT SEQ2() FROM t ==> 0;1;2
SELECT SEQ1() FROM TABLE(GENERATOR(ROWCOUNT => 129)) ==> error: SEQ1 over more than 128 rows
SELECT 1 FROM TABLE(GENERATOR(TIMELIMIT => 1)) ==> error: TIMELIMIT
SELECT p.index, p.value FROM one, LATERAL SPLIT_TO_TABLE(s, 'l') p ORDER BY 1 ==> 1|He;2|;3|o
SELECT * FROM TABLE(STRTOK_SPLIT_TO_TABLE('a  b')) ==> 1|1|a;1|2|b
SELECT * FROM (SELECT k, p FROM quote) PIVOT (SUM(p) FOR k IN ('x', 'z' AS z) DEFAULT ON NULL (0)) WHERE "'x'" > z ==> 3|0
SELECT * FROM (SELECT id, id * 2 a, amt FROM t WHERE id > 1) UNPIVOT (v FOR n IN (a, amt)) ORDER BY 1, 2 ==> 2|A|4.00;2|AMT|20.00;3|A|6.00
-- What has no translation is refused by name.
SELECT SNOWFLAKE.CORTEX.SENTIMENT('a') ==> error: the function SNOWFLAKE.CORTEX.SENTIMENT is not supported
SELECT HASH(1) ==> error: the function HASH
SELECT id FROM t START WITH id = 1 CONNECT BY id = PRIOR id + 1 ==> error: CONNECT BY
SELECT * FROM t AT (OFFSET => -60) ==> error: time travel
SELECT numbers.NEXTVAL ==> error: the sequence NUMBERS
SELECT 1 FROM t, s WHERE t.id = s.id (+) ==> error: (+)
