CREATE TABLE t (id INT, name VARCHAR, amt NUMBER(10,2));
INSERT INTO t VALUES (1, 'a', 10), (2, 'b', 20), (3, NULL, NULL);
CREATE TABLE s (id INT, name VARCHAR, amt NUMBER(10,2), del BOOLEAN);
INSERT INTO s VALUES (1, 'a', 10, TRUE), (2, 'B', 25, FALSE), (4, 'd', 40, FALSE);
CREATE TABLE trade (k VARCHAR, ts TIMESTAMP);
INSERT INTO trade VALUES ('x', '2024-01-02'), ('y', '2024-01-02');
CREATE TABLE quote (k VARCHAR, ts TIMESTAMP, p INT);
INSERT INTO quote VALUES ('x', '2024-01-01', 1), ('x', '2024-01-03', 2), ('y', '2024-01-05', 3);
CREATE TABLE j (id INT, v VARIANT);
INSERT INTO j SELECT 1, PARSE_JSON('{"a": {"n": 5, "b": "hi"}, "arr": [{"x": 1}, {"x": 2}], "tags": ["p", "q"], "Up": "U", "no": null}');
-- One row with a value of each type, so that a case can read it from a column and not from a literal.
CREATE TABLE one (i INT, n NUMBER(12,2), f FLOAT, b BOOLEAN, d DATE, tm TIME, ts TIMESTAMP, tz TIMESTAMP_TZ, s VARCHAR, digits VARCHAR, nothing VARCHAR);
INSERT INTO one VALUES (3, 12.5, 1, TRUE, '2024-01-31', '13:45:59', '2024-03-15 13:45:59.123456', '2024-03-15 02:00:00', 'Hello', '42', NULL);
