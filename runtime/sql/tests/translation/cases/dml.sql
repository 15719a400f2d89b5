CREATE TABLE w (id INT, name VARCHAR DEFAULT UPPER('none'), amt NUMBER(10,2));
INSERT INTO w SELECT * FROM t; SELECT * FROM w ==> 1|a|10.00;2|b|20.00;3|~|~
INSERT OVERWRITE INTO w (id) VALUES (7); SELECT * FROM w ==> 7|NONE|~
INSERT OVERWRITE INTO w SELECT id + 1, name, amt FROM w; SELECT * FROM w ==> 8|NONE|~
INSERT INTO w VALUES (9, DEFAULT, '1.256'); SELECT * FROM w WHERE id = 9 ==> 9|NONE|1.26
INSERT OVERWRITE INTO w (id, name) WITH c AS (SELECT i, ts FROM one) SELECT * FROM c; SELECT name FROM w ==> 2024-03-15 13:45:59.123
INSERT INTO w (id, nme) VALUES (1, 'a') ==> error: did you mean `NAME`?
INSERT INTO w VALUES (1) ==> error: 1 values for 3 columns
INSERT INTO w SELECT 1 ==> error: 1 columns where 3
INSERT ALL INTO w SELECT * FROM t ==> error: INSERT ALL
TRUNCATE TABLE w; SELECT COUNT(*) FROM w ==> 0
TRUNCATE TABLE IF EXISTS absent ==>
TRUNCATE TABLE absent ==> error: table ABSENT does not exist
BEGIN; INSERT INTO w (id) VALUES (1); ROLLBACK; SELECT COUNT(*) FROM w ==> 0
BEGIN TRANSACTION; INSERT INTO w (id) VALUES (1); COMMIT; SELECT COUNT(*) FROM w ==> 1

INSERT OVERWRITE INTO w SELECT * FROM t;
UPDATE w tgt SET tgt.name = NVL(src.name, 'z') FROM (SELECT * FROM s) src WHERE tgt.id = src.id;
SELECT id, name FROM w ORDER BY id ==> 1|a;2|B;3|~
UPDATE w SET name = amt, amt = DEFAULT WHERE id = 1; SELECT name, amt FROM w WHERE id = 1 ==> 10.00|~
DELETE FROM w USING (SELECT id FROM s WHERE IFF(del, 1, 0) = 1) x WHERE w.id = x.id; SELECT id FROM w ORDER BY id ==> 2;3
DELETE FROM w WHERE NOT EXISTS (SELECT 1 FROM s WHERE s.id = w.id); SELECT id FROM w ==> 2

INSERT OVERWRITE INTO w SELECT * FROM t;
MERGE INTO w "TGT" USING (SELECT * FROM s QUALIFY ROW_NUMBER() OVER (PARTITION BY id ORDER BY amt DESC) = 1) "SRC" ON "TGT"."ID" = "SRC"."ID"
WHEN MATCHED AND src.del THEN DELETE
WHEN MATCHED AND tgt.name IS DISTINCT FROM src.name OR tgt.amt IS DISTINCT FROM src.amt THEN UPDATE SET "TGT"."NAME" = CAST(src.name AS VARCHAR(5))
WHEN NOT MATCHED AND src.amt > 0 THEN INSERT (id, name) VALUES (id, TO_VARCHAR(src.id));
SELECT id, name FROM w ORDER BY id ==> 2|B;3|~;4|4
-- Several source rows for one target row are an error, unless all delete it or only one acts.
MERGE INTO w USING s ON w.id = 2 WHEN MATCHED THEN UPDATE SET name = s.name ==> error: Duplicate row detected
MERGE INTO w USING s ON w.id = 2 WHEN MATCHED AND del THEN DELETE WHEN MATCHED AND s.id = 4 THEN UPDATE SET name = 'x' ==> error: Duplicate row
MERGE INTO w USING s ON w.id = 2 WHEN MATCHED AND s.id = 4 THEN UPDATE SET name = s.name; SELECT name FROM w WHERE id = 2 ==> d
MERGE INTO w USING s ON w.id = 2 WHEN MATCHED THEN DELETE; SELECT id FROM w ORDER BY id ==> 3;4
MERGE INTO w USING s ON w.id = 3 WHEN MATCHED AND s.id > 0 THEN DELETE WHEN MATCHED THEN UPDATE SET name = 'x'; SELECT id FROM w ==> 4
MERGE INTO w USING s ON w.id = s.id WHEN NOT MATCHED BY SOURCE THEN DELETE ==> error: Snowflake has no WHEN NOT MATCHED BY SOURCE

-- Every type can be stored, cast to itself and compared.
CREATE TABLE wide (g GEOGRAPHY, m GEOMETRY, v VARIANT, o OBJECT, a ARRAY, e VECTOR(FLOAT, 2), b BINARY(2), l TIMESTAMP_LTZ(3));
INSERT INTO wide SELECT 'POINT(1 2)', TO_GEOMETRY('{"type":"Point","coordinates":[3,4]}'), 5, {'k': 1}, [1], [1, 2]::VECTOR(FLOAT, 2), X'0aff', '2024-01-01';
INSERT INTO wide SELECT TO_GEOGRAPHY(g), TO_GEOMETRY(m), v::VARIANT, o::OBJECT, a::ARRAY, e::VECTOR(FLOAT, 2), b::BINARY(2), l::TIMESTAMP_LTZ(3) FROM wide;
SELECT DISTINCT ST_ASWKT(g), ST_X(m), ST_ASWKB(g) = ST_ASWKB(m), v, o, a, e, b::VARCHAR, l FROM wide ==> POINT(1 2)|3.0|false|5|{"k":1}|[1]|[1.0, 2.0]|0AFF|2024-01-01 00:00:00+00
GRANT SELECT ON w TO ROLE r ==> error: GRANT SELECT
CREATE TABLE preset (a INT, v VARIANT DEFAULT PARSE_JSON('{"a": "b:c"}'), t TIME DEFAULT '10:00'::TIME, d DATE DEFAULT '01/02/2024'::DATE);
INSERT INTO preset (a) VALUES (1); SELECT * FROM preset ==> 1|{"a":"b:c"}|10:00:00|2024-01-02
