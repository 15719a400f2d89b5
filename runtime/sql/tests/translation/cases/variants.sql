SELECT v:a.b, v:a.b::STRING, v:a:b::STRING, v:Up::VARCHAR(1), v:up, v:"a".n::INT + 1, v:arr[1].x::NUMBER, j.v['tags'][0]::STRING, v['a'].n, v:tags[id] FROM j ==> "hi"|hi|hi|U|~|6|2|p|5|"q"
SELECT v:no, v:no::STRING, v:no::INT, v:no::DATE, v:no IS NULL, IS_NULL_VALUE(v:no), STRIP_NULL_VALUE(v:no), v:a::STRING, v:a[0], v:tags.x, v:tags[9] FROM j ==> null|~|~|~|false|true|~|{"b":"hi","n":5}|~|~|~
SELECT v:a.b = 'hi', v:a.n > 4.5, v:a.n + 1, v:a.n || 'x', UPPER(v:a.b), v:a.n IN (5, 6), COALESCE(v:zz, 'none'), v:a = PARSE_JSON('{"b":"hi", "n":5}') FROM j ==> true|true|6.0|5x|HI|true|none|true
SELECT v:a.b::INT FROM j ==> error: hi
SELECT PARSE_JSON('12.5')::INT, PARSE_JSON('"7"')::INT, PARSE_JSON('true')::BOOLEAN, PARSE_JSON('"2024-01-02"')::DATE, PARSE_JSON('86400')::TIMESTAMP, PARSE_JSON('1.25')::NUMBER(5,1), PARSE_JSON('true')::INT ==> 13|7|true|2024-01-02|1970-01-02 00:00:00|1.3|1
SELECT (5::VARIANT)::INT, s::VARIANT, s::VARIANT::STRING, TO_JSON(TO_VARIANT(s)), d::VARIANT::DATE, ts::VARIANT::TIMESTAMP, nothing::VARIANT, i::ARRAY FROM one ==> 5|"Hello"|Hello|"Hello"|2024-01-31|2024-03-15 13:45:59.123456|~|[3]
SELECT PARSE_JSON('[1]')::OBJECT ==> error: Value [1] is not an object
SELECT TRY_PARSE_JSON('{'), PARSE_JSON(''), PARSE_JSON(NULL), TRY_PARSE_JSON('{"b": 1, "a": 2}') ==> ~|~|~|{"a":2,"b":1}
SELECT PARSE_JSON('{') ==> error: Malformed JSON
SELECT GET(v, 'Up'), GET(v:tags, 1), GET_PATH(v, 'arr[0].x'), JSON_EXTRACT_PATH_TEXT('{"a b": {"c": "d"}}', '"a b".c'), GET({'a.b': 1, '*': 2}, '*'), GET(v, LOWER('A')):n FROM j ==> "U"|"q"|1|d|2|5
SELECT TYPEOF(v), TYPEOF(v:a.n), TYPEOF(v:no), IS_ARRAY(v:arr), IS_INTEGER(v:Up), AS_VARCHAR(v:a.n), AS_INTEGER(v:a.n) FROM j ==> OBJECT|INTEGER|NULL_VALUE|true|false|~|5
SELECT n FROM (SELECT PARSE_JSON(column1) n FROM VALUES ('10'), ('"a"'), (NULL), ('9')) ORDER BY n ==> 9;10;"a";~
SELECT MAX(PARSE_JSON(column1)), PARSE_JSON('9') < PARSE_JSON('10') FROM VALUES ('10'), ('9') ==> 10|true
-- Beside a number, a variant keeps its digits.
SELECT COALESCE(v:id, 0)::VARCHAR, v:p = 1, v:p > 1, v:p = 1.000004, v:p > i - 2, v:p IN (SELECT id FROM t), v:tiny > 0, IFF(TRUE, v:p, 0), COALESCE(v:no, 7), COALESCE(v:p, 0) * 2, NULLIF(v:p, 1) FROM one, (SELECT PARSE_JSON('{"id": 42, "p": 1.000004, "tiny": 1e-30, "no": null}') v) ==> 42|false|true|true|true|false|true|1.000004|7|2.000008|1.000004
SELECT v = 9007199254740992, v = 9007199254740993, COALESCE(v, 0), PARSE_JSON('"5"') = 5 FROM (SELECT PARSE_JSON('9007199254740993') v) ==> false|true|9007199254740993|true
SELECT GREATEST(v:a.n, 10), LEAST(v:a.n, 10), GREATEST(v:a.n, NULL, 1), GREATEST_IGNORE_NULLS(v:zz, v:a.n, NULL, 10), LEAST(PARSE_JSON('9'), PARSE_JSON('10')), LAG(v:a.n, 1, 0) OVER (ORDER BY id) FROM j ==> 10|5|~|10|9|0
SELECT 1 FROM (SELECT PARSE_JSON('1.4') id) JOIN t USING (id) ==> error: joining a VARIANT to a NUMBER by name
SELECT PARSE_JSON('1.000004') UNION ALL SELECT 10 UNION ALL SELECT 2 ORDER BY 1 ==> 1.000004;2;10
SELECT TRY_PARSE_JSON('{a:1}'), PARSE_JSON($${'b c': 'x"y\'z: \\', a_1 : ["it's k: v", true]}$$), TRY_PARSE_JSON('{a:b}'), TRY_PARSE_JSON('it\'s'), PARSE_JSON(MAX('{a:1}')) ==> {"a":1}|{"a_1":["it's k: v",true],"b c":"x\"y'z: \\"}|~|~|{"a":1}
SELECT AS_NUMBER(v:a.n), AS_DECIMAL(PARSE_JSON('1.256'), 5, 2), AS_NUMBER(v:Up), GET_IGNORE_CASE(v, 'uP'), GET_IGNORE_CASE({'A': 1, 'a': 2}, 'a'), GET_IGNORE_CASE(v, 'zz'), GET_IGNORE_CASE(v:tags, 'a'), GET_IGNORE_CASE(NULL, 'a') FROM j ==> 5|1.26|~|"U"|2|~|~|~
-- Objects and arrays.
SELECT OBJECT_CONSTRUCT('b', 1, 'a', 'x', 'c', NULL, 'd', PARSE_JSON('null')), OBJECT_CONSTRUCT_KEEP_NULL('a', NULL), OBJECT_CONSTRUCT(), {'a': [1, 'b']} ==> {"a":"x","b":1,"d":null}|{"a":null}|{}|{"a":[1,"b"]}
SELECT OBJECT_CONSTRUCT(*) FROM t WHERE id = 3 ==> {"ID":3}
SELECT OBJECT_KEYS(v:a), OBJECT_INSERT(v:a, 'c', 1), OBJECT_INSERT(v:a, 'n', 6, TRUE), OBJECT_DELETE(v:a, 'b', 'z'), OBJECT_PICK(v, 'Up', 'no') FROM j ==> ["b","n"]|{"b":"hi","c":1,"n":5}|{"b":"hi","n":6}|{"n":5}|{"Up":"U","no":null}
SELECT OBJECT_INSERT({'a': 1}, 'a', 2) ==> error: unique
SELECT OBJECT_INSERT(NULL, 'a', 1), OBJECT_INSERT(v:zz, 'a', 1), OBJECT_DELETE(v:zz, 'a'), OBJECT_PICK(NULL, 'a') FROM j ==> ~|~|~|~
SELECT ARRAY_CONSTRUCT(7, 8)[0]::INT, ARRAY_SIZE([7, 8]), ARRAY_SIZE(5), ARRAY_CONSTRUCT(), ARRAY_CONSTRUCT_COMPACT(1, NULL), ARRAY_CONTAINS('a'::VARIANT, ['a']), ARRAY_POSITION(8, [7, 8]), ARRAYS_OVERLAP([1], [2]) ==> 7|2|~|[]|[1]|true|1|false
SELECT ARRAY_TO_STRING(['a', NULL, 1], '-'), ARRAY_TO_STRING([], '-'), ARRAY_APPEND([1], 'a'), ARRAY_PREPEND([1], 0), ARRAY_CAT([1], [2]), ARRAY_CAT([1], NULL), ARRAY_DISTINCT([2, 1, 2]), ARRAY_REMOVE([1, 2], 1) ==> a--1||[1,"a"]|[0,1]|[1,2]|~|[2,1]|[2]
SELECT ARRAY_SLICE([0, 1, 2, 3], 1, 3), ARRAY_SLICE([0, 1, 2, 3], -3, -1), ARRAY_REVERSE([1, 2]), ARRAY_GENERATE_RANGE(1, 4) ==> [1,2]|[1,2]|[2,1]|[1,2,3]
SELECT ARRAY_REMOVE_AT([1, 2, 3], 0), ARRAY_REMOVE_AT([1, 2, 3], -1), ARRAY_FLATTEN([[1], [2, 3]]), ARRAY_INTERSECTION([1, 1, 2], [1, 3]), ARRAY_EXCEPT([1, 1, 2], [1]) ==> [2,3]|[1,2]|[1,2,3]|[1]|[1,2]
SELECT ARRAY_SORT([10, NULL, 9]), ARRAY_MIN([10, NULL, 9]), ARRAY_MAX([10, NULL, 9]), ARRAY_MAX([]) ==> [9,10,null]|9|10|~
SELECT ARRAY_SORT([9, NULL, 10], FALSE), ARRAY_SORT([9, NULL, 10], FALSE, FALSE), ARRAY_SORT([10, NULL, 9], TRUE, TRUE), ARRAY_SORT([1], NULL), ARRAY_SORT(NULL), ARRAY_SORT([]) ==> [null,10,9]|[10,9,null]|[null,9,10]|~|~|[]
SELECT ARRAY_REMOVE([1, 2], (SELECT 1)), ARRAY_TO_STRING([1, 2], (SELECT '-')), OBJECT_DELETE({'a': 1}, (SELECT 'a')) ==> [2]|1-2|{}
SELECT FILTER([1, 5, 9], x -> x > 4), TRANSFORM(v:arr, e -> e:x::INT * 2 + id), TRANSFORM([1], n INT -> n + 1) FROM j ==> [5,9]|[3,5]|[2]
-- FLATTEN.
SELECT f.index, f.key, f.path, f.value::STRING, f.this FROM j, LATERAL FLATTEN(input => j.v:tags) f ORDER BY 1 ==> 0|~|[0]|p|["p","q"];1|~|[1]|q|["p","q"]
SELECT key, index, path, value FROM j, TABLE(FLATTEN(v, 'a')) ORDER BY 1 ==> b|~|a.b|"hi";n|~|a.n|5
SELECT b.key, b.value FROM j, LATERAL FLATTEN(v:arr) a, LATERAL FLATTEN(a.value) b ORDER BY 2 ==> x|1;x|2
SELECT * FROM TABLE(FLATTEN(input => PARSE_JSON('[7]'))) ==> 1|~|[0]|0|7|[7]
SELECT COUNT(*) FROM j, LATERAL FLATTEN(v:Up) ==> 0
SELECT COUNT(*) FROM j, LATERAL FLATTEN(input => v:tags, mode => 'OBJECT') ==> 0
SELECT id, value::STRING FROM t, LATERAL FLATTEN(input => SPLIT(name, ','), outer => TRUE) ORDER BY id ==> 1|a;2|b;3|~
SELECT id, f.value FROM t CROSS JOIN LATERAL FLATTEN(ARRAY_CONSTRUCT_COMPACT(name)) f ORDER BY id ==> 1|"a";2|"b"
SELECT f.seq FROM j, LATERAL FLATTEN(v:arr) f ==> error: the SEQ column
SELECT 1 FROM j, LATERAL FLATTEN(input => v, recursive => TRUE) ==> error: RECURSIVE
-- A comparison ignores the spelling of a number, and keeps every digit of a long one.
SELECT PARSE_JSON(column1) = PARSE_JSON(column2) FROM VALUES ('[100, {"a": 0}]', '[1e2, {"a": -0.0}]'), ('1.5', '1.500000000000000000000'), ('[1234567890123456789]', '[1234567890123456789.00]'), ('0.0000001', '1E-7'), ('-0e0', '0'), ('1234567890123456700', '12345678901234567'), ('0.12345678901234567890123', '0.12345678901234567890124'), ('"1.0"', '"1"'), ('["\\" 1.0,"]', '["\\" 1,"]'), ('10', '1') ==> true;true;true;true;true;false;false;false;false;false
SELECT PARSE_JSON(column1) FROM VALUES ('{"b": -0.12345678901234567890123, "a": ["12345678901234567890", 1.0]}') ==> {"a":["12345678901234567890",1.0],"b":-0.12345678901234567890123}
SELECT COUNT(DISTINCT v), MAX(n), COUNT_IF(v IN (SELECT 1.00::VARIANT)) FROM (SELECT v, COUNT(*) OVER (PARTITION BY v) n FROM (SELECT PARSE_JSON(column1) v FROM VALUES ('1'), ('1.0'), ('2'))) ==> 2|2|2
SELECT PARSE_JSON('12345678901234567.0123456789')::ARRAY ==> [12345678901234567.0123456789]
SELECT DISTINCT * FROM (SELECT PARSE_JSON(column1) v FROM VALUES ('[1]'), ('[1.0]')) ==> [1]
SELECT PARSE_JSON('[1]') UNION SELECT PARSE_JSON('[1.0]') ==> [1]
