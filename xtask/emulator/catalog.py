"""What Snowflake's catalog would say of each table. fakesnow's own would show our drafts and checks."""

from dataclasses import dataclass, field
from typing import Any

from fakesnow import types
from fakesnow.types import QueryResult, SnowflakeType, TypeKind
from sqlglot import exp

Key = tuple[str, str, str]
TEXT_LENGTH = 16_777_216
NAMES = {"DECIMAL": "NUMBER", "VARCHAR": "TEXT", "CHAR": "TEXT", "DOUBLE": "FLOAT", "VARBINARY": "BINARY"}
NAMES |= dict.fromkeys(["TINYINT", "SMALLINT", "INT", "BIGINT", "INT128"], "NUMBER")
NAMES |= dict.fromkeys(["TIMESTAMP", "TIMESTAMPNTZ", "DATETIME"], "TIMESTAMP_NTZ")
NAMES |= {"TIMESTAMPTZ": "TIMESTAMP_TZ", "TIMESTAMPLTZ": "TIMESTAMP_LTZ", "JSON": "VARIANT"}
DEFAULT_SIZES = {"NUMBER": [38, 0], "TEXT": [TEXT_LENGTH], "BINARY": [TEXT_LENGTH // 2]}


@dataclass
class Column:
    name: str
    type: exp.DataType
    not_null: bool = False
    default: str | None = None
    identity_start: int | None = None
    sequence: str | None = None
    comment: str | None = None

    @property
    def type_name(self) -> str:
        return NAMES.get(self.type.this.name, str(self.type.this.name))

    @property
    def sizes(self) -> list[int]:
        given = [int(size.name) for size in self.type.expressions if size.name.isdigit()]
        return given + DEFAULT_SIZES.get(self.type_name, [9])[len(given) :]


@dataclass
class Table:
    columns: list[Column]
    view: str | None = None
    transient: bool = False
    comment: str | None = None
    cluster_by: str | None = None
    key_name: str | None = None
    key_columns: list[str] = field(default_factory=list)


schemas: set[tuple[str, str]] = set()
tables: dict[Key, Table] = {}


def yes(flag: object) -> str:
    return "YES" if flag else "NO"


def declared(found: SnowflakeType) -> exp.DataType:
    """A result column's type, as a table would declare it."""
    name = {TypeKind.FIXED: f"NUMBER({found.precision}, {found.scale})", TypeKind.REAL: "FLOAT"}.get(found.kind)
    return exp.DataType.build(name or found.kind.name, dialect="snowflake")


def listing(names: str, rows: list[tuple[Any, ...]]) -> QueryResult:
    def column(index: int, name: str) -> types.Column:
        is_number = any(isinstance(row[index], int) for row in rows)
        return types.Column(name, SnowflakeType.fixed() if is_number else SnowflakeType.text())

    return QueryResult.from_rows([column(*it) for it in enumerate(names.split())], rows)


def describe_column(column: Column) -> tuple[Any, ...]:
    kind, sizes = column.type_name, column.sizes
    return (
        *(column.name, kind, sizes[0] if kind in ("TEXT", "BINARY") else None),
        *(sizes if kind == "NUMBER" else (None, None)),
        *(sizes[0] if kind.startswith("TIME") else None, None, yes(not column.not_null), column.default),
        *(yes(column.identity_start is not None), column.identity_start, column.comment),
    )


def information_schema(database: str, view: str) -> QueryResult:
    """One view of a database's INFORMATION_SCHEMA."""
    own = [(key[1:], table) for key, table in tables.items() if key[0] == database]
    if view == "SCHEMATA":
        return listing("CATALOG_NAME SCHEMA_NAME", [schema for schema in schemas if schema[0] == database])
    if view == "VIEWS":
        return listing("TABLE_SCHEMA TABLE_NAME VIEW_DEFINITION", [(*key, it.view) for key, it in own if it.view])
    if view == "TABLES":
        return listing(
            "TABLE_SCHEMA TABLE_NAME TABLE_TYPE IS_TRANSIENT CLUSTERING_KEY COMMENT",
            [
                (*key, "VIEW" if it.view else "BASE TABLE", yes(it.transient), it.cluster_by, it.comment)
                for key, it in own
            ],
        )
    if view == "COLUMNS":
        return listing(
            "TABLE_SCHEMA TABLE_NAME ORDINAL_POSITION COLUMN_NAME DATA_TYPE CHARACTER_MAXIMUM_LENGTH NUMERIC_PRECISION "
            "NUMERIC_SCALE DATETIME_PRECISION COLLATION_NAME IS_NULLABLE COLUMN_DEFAULT IS_IDENTITY IDENTITY_START COMMENT",
            [(*key, at, *describe_column(column)) for key, it in own for at, column in enumerate(it.columns, 1)],
        )
    raise NotImplementedError(f"the emulator has no INFORMATION_SCHEMA.{view}")


def primary_keys(database: str, schema: str) -> QueryResult:
    own = [(key[2], table) for key, table in tables.items() if key[:2] == (database, schema)]
    rows = [(name, column, at, it.key_name) for name, it in own for at, column in enumerate(it.key_columns, 1)]
    return listing("table_name column_name key_sequence constraint_name", rows)
