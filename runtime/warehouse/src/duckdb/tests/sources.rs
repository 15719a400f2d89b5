use nodetype_plan::RowOrigin;

use super::*;
use crate::FileLoad;

fn source() -> Table {
    table("LANDING.S", [column("ID", "NUMBER(4,0)"), column("CODE", "VARCHAR(5)"), column("DAY", "DATE")])
}

impl Fixture {
    fn file(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.directory.path().join(name);
        std::fs::write(&path, content).unwrap();
        path
    }

    /// Loads `content` as a CSV file, and returns the rows, or the error without the file's directory.
    fn load(&self, table: &Table, content: impl AsRef<[u8]>) -> std::result::Result<Vec<String>, String> {
        match self
            .database
            .replace_rows(table, &self.file("s.csv", content), &FileLoad::default(), &|name| name.as_str() == "ID")
        {
            Ok(_) => Ok(self.run("SELECT * FROM LANDING.S")),
            Err(error) => Err(error.to_string().replace(&format!("{}/", self.directory.path().display()), "")),
        }
    }
}

#[test]
fn csv_dialect_variants_load_the_same_rows() {
    let fixture = Fixture::new();
    for content in [
        "ID,CODE,DAY\n1,007,2040-01-02\n2,\"a,\"\"\n;\",\n",
        "\u{feff}id,Code,day\r\n1,007,2040-01-02\r\n2,\"a,\"\"\n;\",",
        "ID,CODE,DAY\r\n1,007,2040-01-02\r\n2,\"a,\"\"\n;\",\n",
        "ID,CODE,DAY\r1,007,2040-01-02\r2,\"a,\"\"\n;\",\r",
        "sep=;\r\n\r\nDAY;ID;CODE\r\n2040/1/2;1.0;007\r\n;2;\"a,\"\"\n;\"\r\n",
        "\n\nID\tCODE\tDAY\n\n1\t007\t2 Jan 2040\n\t\t\n2\t\"a,\"\"\n;\"\t\"\"\n\n",
        "Export of codes\n\"Extra\r\nnote\"|ID|CODE|DAY|\n| 1 |007|2040-01-02 00:00:00|\nx|2|\"a,\"\"\n;\"||\n",
        "ID,CODE,DAY\n1,007,2040-01-02\n  \n2,\"a,\"\"\n;\",\n",
        "Report, final\nID;CODE;DAY\r\n1;007;2040-01-02\r2;\"a,\"\"\n;\";\r\n",
        "\"Codes\" report,,\r\n,,\r\nID,CODE,DAY\n1,007,2040-01-02\n2,\"a,\"\"\n;\" ,\n",
        "ID, CODE, DAY\n1, 007, 2040-01-02\n2, \"a,\"\"\n;\", \n",
    ] {
        assert_eq!(fixture.load(&source(), content).unwrap(), ["1|007|2040-01-02", "2|a,\"\n;|NULL"], "{content:?}");
        let utf16: Vec<u8> = format!("\u{feff}{}", content.trim_start_matches('\u{feff}'))
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        let columns = fixture.database.describe_file(&fixture.file("utf16.csv", utf16), &[]).unwrap();
        assert!(
            ["ID", "CODE", "DAY"].iter().all(|name| columns.iter().any(|it| it.name.as_str() == *name)),
            "{content:?}"
        );
    }
    assert_eq!(fixture.load(&source(), "ID,CODE\n1,\"\"\n2,\n").unwrap(), ["1||NULL", "2|NULL|NULL"]);
    assert_eq!(fixture.load(&source(), "\"ID\",\"CODE\"\n\"1\",\"\"\n").unwrap(), ["1|NULL|NULL"]);
    assert_eq!(fixture.load(&source(), "ID,CODE\r\n1,\"\r\n \n\"\n").unwrap(), ["1|\r\n \n|NULL"]);
    assert_eq!(
        fixture.load(&source(), "ID,CODE\n\" \",\" \"\n\\N,\n,\\N").unwrap(),
        ["NULL| |NULL", "NULL|NULL|NULL", "NULL|\\N|NULL"]
    );
    assert_eq!(fixture.load(&source(), "ID,CODE\n1,  \"a\",\n,\t,,\n").unwrap(), ["1|  \"a\"|NULL", "NULL|\t|NULL"]);
    assert_eq!(fixture.load(&source(), "Sales, May\nID,CODE\n1,a\n").unwrap(), ["1|a|NULL"]);
    assert_eq!(fixture.load(&source(), "ID,CODE,DAY").unwrap(), [""; 0]);
}

#[test]
fn values_that_span_read_buffers_and_chunks_are_intact() {
    let fixture = Fixture::new();
    let long_text = "é\"\r\n".repeat(40_000);
    let rows: String = (1..=5_000).map(|id| format!("{id}, \"x\"\"{id}\"\r\n")).collect();
    let content = format!("ID,A\r\n0,\"{}\"\r\n{rows}", long_text.replace('"', "\"\""));
    let loaded = fixture.load(&table("LANDING.S", [column("ID", "NUMBER"), column("A", "VARCHAR")]), content).unwrap();
    let expected: Vec<_> =
        [format!("0|{long_text}")].into_iter().chain((1..=5_000).map(|id| format!("{id}|x\"{id}"))).collect();
    assert!(loaded == expected);
}

#[test]
fn a_value_in_a_single_column_is_not_parsed_as_a_header() {
    let fixture = Fixture::new();
    let single_column = table("LANDING.S", [column("TAG", "VARCHAR")]);
    assert_eq!(fixture.load(&single_column, "tag\na;b\ntag\nc;d\n").unwrap(), ["a;b", "tag", "c;d"]);
    assert_eq!(fixture.load(&single_column, "Report\ntag\na\n").unwrap(), ["a"]);
    assert!(fixture.load(&single_column, "label\na\ntag\n").is_err_and(|error| error.contains("ambiguous")));
    assert_eq!(fixture.load(&table("LANDING.S", []), "tag\na\nb;c\n").unwrap(), ["a", "b;c"]);
}

#[test]
fn without_declared_columns_a_title_of_several_values_is_ambiguous() {
    let (fixture, undeclared) = (Fixture::new(), table("LANDING.S", []));
    for content in ["Customer,,Sale,\nid,name,day,amount\n1,a,b,2\n", "Sales, January\nid,name,day\n1,a,b\n"] {
        assert!(fixture.load(&undeclared, content).is_err_and(|error| error.contains("line 1 or line 2")));
    }
    assert_eq!(fixture.load(&undeclared, ",name\nx,a\n").unwrap(), ["a"]);
    assert_eq!(fixture.load(&undeclared, "id,,name\n1,x,a\n").unwrap(), ["1|a"]);
}

#[test]
fn the_row_origin_survives_reopening_until_another_client_changes_the_table() {
    let types = [
        "NUMBER(5,2)",
        "FLOAT",
        "VARCHAR(3)",
        "BOOLEAN",
        "DATE",
        "TIME",
        "TIMESTAMP(3)",
        "TIMESTAMP_TZ",
        "TIMESTAMP_LTZ",
        "BINARY",
        "VARIANT",
        "ARRAY",
        "OBJECT",
        "GEOGRAPHY",
        "VECTOR(FLOAT,3)",
    ];
    let columns = types.iter().enumerate().map(|(index, data_type)| column(&format!("C{index}"), data_type));
    let all_types = table("LANDING.S", columns);
    let get_origin = |fixture: &Fixture| {
        fixture.database.catalog(&[schema("LANDING")]).unwrap().get_row_origin(&all_types.name).cloned().unwrap()
    };
    let mut fixture = Fixture::new();
    for (script, expected) in [
        ("", RowOrigin::File(None)),
        ("ALTER TABLE LANDING.S ADD COLUMN NOTE VARCHAR", RowOrigin::Statements),
        ("CREATE OR REPLACE TABLE LANDING.S AS SELECT 1 AS C0", RowOrigin::Statements),
    ] {
        fixture.load(&all_types, "C0\n1\n").unwrap();
        fixture = fixture.reopen_after(script);
        assert_eq!(get_origin(&fixture), expected, "{script}");
    }
}

#[test]
fn an_invalid_file_is_reported_and_leaves_the_table_unchanged() {
    let fixture = Fixture::new();
    fixture.load(&source(), "ID\n9").unwrap();
    for (content, start) in [
        (&b"ID,CODE\n\n1,\"a\nb\"\n1.5,x\n"[..], "s.csv: row 2 (line 5), column ID: `1.5` is not a valid NUMBER(4,0)"),
        (b"ID,CODE\r\n1,abcdef", "s.csv: row 1 (line 2), column CODE: `abcdef` is not a valid VARCHAR(5)"),
        (b"ID,DAY\n1,01/02/2040\n", "s.csv: row 1 (line 2), column DAY: `01/02/2040` is not a valid DATE"),
        (b"ID,CODE\n1,a,b\n", "s.csv: line 2 has more values than the header's 2"),
        (b"ID,CODE\n1\n", "s.csv: line 2 has fewer values than the header's 2"),
        (b"ID,CODE\n1,\"a\n2,b\n", "s.csv: line 2 has a quoted value that does not end"),
        (b"ID,CODE\n1,caf\xe9\n", "s.csv: line 2 is not UTF-8 text"),
        (b"I\0D\0", "s.csv: line 1 is not UTF-8 text"),
        (b"ID,CODE\n1,\"a\n2,\"b\"\n", "s.csv: line 2 has a quoted value that does not end"),
        (b"ID,CODE\r1,\"a\rb\"\r\rx,c", "s.csv: row 2 (line 5), column ID"),
        (b"1,a\nID,CODE\n2,b\n", "s.csv: the header is ambiguous: it could be line 1 or line 2"),
        (b"ID,NOTE\n1,a\nid,code\n", "s.csv: the header is ambiguous: it could be line 1 or line 3"),
        (&[b'x'; 2 << 20], "s.csv: cannot read the header: line 1 is longer than 1 MB"),
        (b"CODE,DAY\n", "s.csv: column ID not found among these: CODE, DAY"),
        (b"id,Id\n1,2\n", "s.csv: several columns are named ID"),
        (b"", "s.csv: the file is empty"),
    ] {
        let error = fixture.load(&source(), content).unwrap_err();
        assert!(error.starts_with(start), "{error}");
        assert_eq!(fixture.run("SELECT ID FROM LANDING.S"), ["9"]);
    }
}

#[test]
fn a_value_is_read_exactly_or_rejected() {
    let fixture = Fixture::new();
    let cases: [(_, &[_], &[_]); 9] = [
        (
            "NUMBER(5,2)",
            &[("-.5", "-0.50"), ("1.2300", "1.23"), ("1.5e2", "150.00")],
            &["1.234", "1e-3", "1000", "1,5", "1_0", "-", "1.00000000000000000001e0"],
        ),
        ("FLOAT", &[("1e3", "1000.0"), ("0e5", "0.0"), ("-inf", "-inf")], &["1_0", "n/a", "1e400", "-1e-400"]),
        (
            "VARIANT",
            &[("[1234567890123456789, 0.30000000000000004]", "[1234567890123456789,0.30000000000000004]")],
            &["[123456789012345678.91]", "0.1234567890123456789"],
        ),
        ("BOOLEAN", &[("Y", "true"), ("off", "false")], &["2"]),
        (
            "DATE",
            &[("02-JAN-2040", "2040-01-02")],
            &["2040-02-30", "2040-01-02 03:00", "40-01-02", "2 Jan 40", "51000"],
        ),
        (
            "TIMESTAMP(3)",
            &[("2040-01-02T03:04Z", "2040-01-02T03:04:00"), ("2 Jan 2040 03:04:05", "2040-01-02T03:04:05")],
            &["2040-01-02 03:04:05.0001", "2040-01-02 03:04:05+01"],
        ),
        ("TIMESTAMP_TZ", &[("2040-01-02 03:04 -01:00", "2040-01-02T04:04:00Z")], &["2040-01-02 03:04:05.1234567"]),
        ("BINARY", &[("0aFF", "0AFF")], &["abc"]),
        ("ARRAY", &[("[1, 2]", "[1,2]")], &["{}", "[1"]),
    ];
    for (data_type, read, rejected) in cases {
        let load = |value| fixture.load(&table("LANDING.S", [column("V", data_type)]), format!("V\n\"{value}\"\n"));
        read.iter().for_each(|(value, stored)| assert_eq!(load(value), Ok(vec![stored.to_string()])));
        rejected.iter().for_each(|value| assert!(load(value).is_err_and(|error| error.contains(value)), "{value}"));
    }
}

#[test]
fn a_path_is_never_a_pattern() {
    let fixture = Fixture::new();
    fixture.file("it's 1x.CSV", "ID\n1\n");
    assert_eq!(
        fixture
            .database
            .replace_rows(&source(), &fixture.file("it's [1]*.CSV", "ID\n2\n3\n"), &FileLoad::default(), &|_| false)
            .unwrap(),
        2
    );
    assert_eq!(fixture.run("SELECT ID FROM LANDING.S"), ["2", "3"]);
}

#[test]
fn parquet_values_are_converted_exactly_too() {
    let fixture = Fixture::new();
    let path = fixture.directory.path().join("s.Parquet");
    let rows = "SELECT 2.0::DOUBLE AS id, 7 AS code, TIMESTAMP '2040-01-02' AS day, 2.55 AS price, [1, 2] AS tags";
    let fixture = fixture.reopen_after(&format!("COPY ({rows}) TO '{}' (FORMAT parquet)", path.display()));
    let load = |table: &Table| fixture.database.replace_rows(table, &path, &FileLoad::default(), &|_| true);
    load(&source()).unwrap();
    assert_eq!(fixture.run("SELECT * FROM LANDING.S"), ["2|7|2040-01-02"]);
    let error = load(&table("LANDING.S", [column("PRICE", "NUMBER(9,1)")])).unwrap_err().to_string();
    assert!(error.contains("row 1, column PRICE: `2.55`"), "{error}");
    load(&table("LANDING.S", [])).unwrap();
    assert_eq!(fixture.run("SELECT PRICE, TAGS FROM LANDING.S"), ["2.55|[1,2]"]);
}

#[test]
fn inferred_types_preserve_every_value() {
    let fixture = Fixture::new();
    let content = "id;Zip code;price;paid;day;seen;sent;odd;none\n\
                   1;007;1.5;true;2040-01-02;2040-01-02;2040-01-02T03:04:05Z;01/02/2040;\n\
                   -2;123;2.25;FALSE;;2040-01-02 03:04:05;2040-01-02T03:04:05+01:00;2040-01-02;\n";
    let columns = fixture.database.describe_file(&fixture.file("s.csv", content), &[]).unwrap();
    assert_eq!(
        types(&columns).join(", "),
        "ID NUMBER(38,0), Zip code VARCHAR, PRICE NUMBER(38,2), PAID BOOLEAN, DAY DATE, SEEN TIMESTAMP_NTZ, \
         SENT TIMESTAMP_TZ, ODD VARCHAR, NONE VARCHAR"
    );
    assert_eq!(fixture.load(&table("LANDING.S", columns), content).unwrap().len(), 2);
}
