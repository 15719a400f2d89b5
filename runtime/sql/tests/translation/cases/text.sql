SELECT CONCAT(name, 'x'), CONCAT_WS('-', name, id), name || 'x', CONCAT_WS(nothing, 'a') FROM t, one ORDER BY id ==> ax|a-1|ax|~;bx|b-2|bx|~;~|~|~|~
SELECT 'a' || 2 * 3, 1 + 2 || 3, (X'01' || X'02')::VARCHAR ==> a6|33|0102
SELECT LENGTH('a\nb'), 'it\'s', 'x''''y', '\d', '\u00e9\x41', $$a\b$$, LENGTH('a\0b'), '$1' || UPPER('$1') ==> 3|it's|x''y|d|éA|a\b|3|$1$1
SELECT UPPER('straße müller'), LOWER('ÄB'), INITCAP('ab cD-e\'f 1g'), INITCAP('a b-c', '-'), INITCAP(''), INITCAP(nothing) FROM one ==> STRASSE MÜLLER|äb|Ab Cd-E'f 1g|A b-C||~
SELECT '<' || TRIM('  a ') || LTRIM(' b ') || RTRIM(' c ') || TRIM('xxdy', 'yx') || '>', LENGTH(TRIM('\u00a0a\t ')) ==> <ab  cd>|3
SELECT LEN('é'), OCTET_LENGTH('é'), BIT_LENGTH('é'), LENGTH(X'0102'), RTRIMMED_LENGTH(' a ') ==> 1|2|16|2|2
SELECT SUBSTR(s, 0, 2), SUBSTR(s, i), SUBSTRING(s, -3, 2), SUBSTR(s, -9, 6), SUBSTR(s, 2, -1), SUBSTR(s, 9), SUBSTR(s, 1, NULL) FROM one ==> He|llo|ll||||~
SELECT LEFT(s, i), LEFT(s, -1), RIGHT(s, 2), RIGHT(s, -1), RIGHT(s, 0), RIGHT(s, 9), INSERT(s, 2, 3, '-'), REVERSE(s) FROM one ==> Hel||lo|||Hello|H-o|olleH
SELECT LPAD(i, 3, '0'), RPAD(s, 8, 'xy'), LPAD(s, 2), LPAD(s, 7, ''), REPEAT('ab', i), LENGTH(SPACE(2)) FROM one ==> 003|Helloxyx|He|Hello|ababab|2
SELECT REPLACE(s, 'l'), REPLACE(s, 'l', 1), REPLACE(s, '', 'x'), REPLACE(s, 'z', NULL), TRANSLATE(s, 'le', 'L') FROM one ==> Heo|He11o|Hello|~|HLLo
SELECT CHARINDEX('l', s), CHARINDEX('l', s, 4), POSITION('z' IN s), POSITION('H', s, 2), CHARINDEX('a', nothing, 2) FROM one ==> 3|4|0|0|~
SELECT CONTAINS(s, 'ell'), STARTSWITH(s, 'h'), ENDSWITH(s, 'o'), ASCII(s), ASCII(''), UNICODE('é'), CHR(65), EDITDISTANCE(s, 'Help') FROM one ==> true|false|true|72|0|233|A|2
SELECT SPLIT_PART('a,b', ',', 2), SPLIT_PART('a,b', ',', 0), SPLIT_PART('a,b', ',', -1), SPLIT_PART('a,b', ',', i), SPLIT_PART('ab', '', 1), SPLIT_PART(nothing, ',', 1) FROM one ==> b|a|b||ab|~
SELECT SPLIT('a,,b', ','), SPLIT('ab', ''), SPLIT('a', NULL), SPLIT('a.b', '.')[1]::STRING, STRTOK('a@b..c', '@.', 3), STRTOK('a', ' ', 2), STRTOK_TO_ARRAY(' a b') ==> ["a","","b"]|["ab"]|~|b|c|~|["a","b"]
SELECT s LIKE 'H_l%', s ILIKE 'h%', s NOT LIKE 'h%', 'a_' LIKE 'a!_' ESCAPE '!', 'a_' LIKE 'a\\_' ESCAPE '\\', i LIKE '3' FROM one ==> true|true|true|true|true|true
SELECT s ILIKE ANY ('x%', 'he%'), s LIKE ANY ('x%'), s LIKE ALL ('H%', '%x'), LIKE(s, 'H%') FROM one ==> true|false|false|true
SELECT EDITDISTANCE(s, 'x', 2), EDITDISTANCE(s, 'Help', 9), EDITDISTANCE(s, 'x', -1), EDITDISTANCE(nothing, 'x', 2), EDITDISTANCE(s, 'x', NULL), JAROWINKLER_SIMILARITY('Snowflake', 'Oracle'), JAROWINKLER_SIMILARITY('Gute nacht', 'Ich weis nicht'), JAROWINKLER_SIMILARITY(s, 'HELLO') FROM one ==> 2|2|0|~|~|61|56|100
SELECT JAROWINKLER_SIMILARITY('é', 'e') ==> error: JAROWINKLER_SIMILARITY of text beyond ASCII
SELECT INITCAP((SELECT 'ab')), UUID_STRING('fe971b24-9572-4005-b22f-351e9c09274d', 'foo'), CURRENT_WAREHOUSE() ==> Ab|dc0b6f65-fca6-5b4b-9d37-ccc3fde1f3e2|~
-- Regular expressions.
SELECT REGEXP_REPLACE('a b', ' ', '\\-'), REGEXP_REPLACE('a b', '( )', '\\\\\\1\\.' || ''), REGEXP_SUBSTR('a.b', '[(]?b', 1, 1, 'e'), REGEXP_SUBSTR('ab', '[^][:digit:](]b', 1, 1, 'e'), REGEXP_SUBSTR('[ab', '\\[(a)b', 1, 1, 'e') ==> a-b|a\ .b|b|ab|a
SELECT REGEXP_LIKE('abc', 'b'), 'abc' RLIKE 'a.*', 'abc' NOT REGEXP 'a', REGEXP_LIKE('ABC', 'a.c', 'i'), REGEXP_LIKE('A', 'a', 'ic'), REGEXP_LIKE('\n', '.', 's') ==> false|true|true|true|false|true
SELECT REGEXP_REPLACE('a1b22', '[0-9]', '#'), REGEXP_REPLACE('a1b2', '[[:digit:]]'), REGEXP_REPLACE('a1b22', '(\\d+)', '<\\1>') ==> a#b##|ab|a<1>b<22>
SELECT REGEXP_REPLACE('a1b2c3', '\\d', '#', 3), REGEXP_REPLACE('a1b2c3', '\\d', '#', 1, 1), REGEXP_REPLACE('a1b2c3', '\\d', '#', 1, 2), REGEXP_REPLACE('a1', '\\d', '#', 1, 2) ==> a1b#c#|a#b2c3|a1b#c3|a1
SELECT REGEXP_SUBSTR('a12b3', '\\d+'), REGEXP_SUBSTR('abc', '\\d+'), REGEXP_SUBSTR('a12b3', '\\d+', 1, 2), REGEXP_SUBSTR('a12', '\\d+', 3) ==> 12|~|3|2
SELECT REGEXP_SUBSTR('k=v', '(\\w)=(\\w)', 1, 1, 'e'), REGEXP_SUBSTR('k=v', '(\\w)=(\\w)', 1, 1, 'e', 2), REGEXP_SUBSTR('k=v', '=', 1, 1, 'e'), REGEXP_SUBSTR_ALL('a1b2', '\\d') ==> k|v|=|["1","2"]
SELECT REGEXP_COUNT('a1b22', '\\d'), REGEXP_INSTR('a1b22', '\\d+'), REGEXP_INSTR('a1b22', '\\d+', 1, 2, 1), REGEXP_INSTR('a1b22', '\\d', 3), REGEXP_INSTR('a', 'b'), REGEXP_INSTR(NULL, 'b') ==> 3|2|6|4|0|~
-- Digests and encodings.
SELECT MD5('a'), MD5(1), TO_CHAR(MD5_BINARY('a')), MD5(NULL) ==> 0cc175b9c0f1b6a831c399e269772661|c4ca4238a0b923820dcc509a6f75849b|0CC175B9C0F1B6A831C399E269772661|~
SELECT SHA1('a'), SHA2('a'), LENGTH(SHA2_BINARY('a', 256)), MD5_NUMBER_UPPER64('a') = 919145239626757800 ==> 86f7e437faa5a7fce15d1ddcb9eaeaea377667b8|ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb|32|true
SELECT SHA2(name, 512) FROM t WHERE id <> 2 ORDER BY id ==> 1f40fc92da241694750979ee6cf582f2d5d7d28e18335de05abc54d0560e0f5302860c652bf08d560252aa5e74210546f369fbbbce8c12cfc7957b2652fe9a75;~
SELECT MD5(UPPER('"' || TRIM('straße') || '"')), MD5(UPPER('"' || TRIM('\u00a0a') || '"')), MD5('"' || '2024-01-31 07:00'::TIMESTAMP || '"') ==> 10d7e0b83c2ffe881f913eae0497a732|6b23495735b5666a4fc4d692965f9e80|f8ac71d0325aeea705a4ed6c18962d33
SELECT HEX_ENCODE('é'), HEX_ENCODE('é', 0), HEX_DECODE_STRING('6869'), BASE64_ENCODE('hi'), BASE64_DECODE_STRING('aGk='), TRY_BASE64_DECODE_STRING('!') ==> C3A9|c3a9|hi|aGk=|hi|~
-- A random argument is evaluated once, however often its translation reads it.
SELECT COUNT(CASE UNIFORM(1, 2, RANDOM()) WHEN 1 THEN SEQ4() WHEN 2 THEN 0 END) FROM TABLE(GENERATOR(ROWCOUNT => 200)) ==> 200
SELECT COUNT_IF(NULLIFZERO(UNIFORM(0, 1, RANDOM())) = 0), COUNT(DISTINCT UUID_STRING()), MIN(UNIFORM(1, 2, RANDOM())), MAX(UNIFORM(1, 2, RANDOM())) FROM TABLE(GENERATOR(ROWCOUNT => 200)) ==> 0|200|1|2
