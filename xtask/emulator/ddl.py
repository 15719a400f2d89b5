"""Snowflake's DDL on fakesnow's DuckDB, which by itself would enforce keys, ignore lengths and allow any ALTER."""

import copy
import re
import uuid
from collections.abc import Callable

from sqlglot import exp, parse_one

import catalog
from catalog import Column, Key, Table

NAME = r'(?:"(?:[^"]|"")*"|[\w$]+)'
PATH = rf"{NAME}(?:\.{NAME})*"
Execute = Callable[[str], object]


class Refused(Exception):
    """Snowflake would not run the statement."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Refused(reason)


def parse(text: str) -> exp.Expr:
    tree = parse_one(text, read="snowflake")
    for name in tree.find_all(exp.Identifier):
        name.set("this", name.this if name.quoted else name.this.upper())
    return tree


def quoted(*names: str) -> str:
    return ".".join('"' + name.replace('"', '""') + '"' for name in names)


def read_column(definition: exp.ColumnDef, execute: Execute) -> Column:
    column = Column(definition.name, definition.args["kind"])
    for constraint in definition.constraints:
        kind = constraint.args["kind"]
        if isinstance(kind, exp.NotNullColumnConstraint):
            column.not_null = not kind.args.get("allow_null")
        elif isinstance(kind, exp.DefaultColumnConstraint):
            column.default = kind.this.sql("snowflake")
        elif isinstance(kind, exp.CommentColumnConstraint):
            column.comment = kind.name
        elif isinstance(kind, exp.GeneratedAsIdentityColumnConstraint | exp.AutoIncrementColumnConstraint):
            start = kind.args.get("start")
            column.identity_start, column.sequence = (
                int(start.sql().strip("()")) if start else 1,
                f"s{uuid.uuid4().hex}",
            )
            execute(f"CREATE SEQUENCE main.{column.sequence} START {column.identity_start}")
    return column


def create_statement(key: Key, table: Table) -> str:
    """The table as DuckDB is to hold it: with its lengths as constraints, and without its key."""
    items = []
    for column in table.columns:
        name, default = quoted(column.name), f"nextval('main.{column.sequence}')" if column.sequence else column.default
        data_type = f"NUMBER({column.sizes[0]}, {column.sizes[1]})" if column.type_name == "NUMBER" else None
        data_type = "BINARY" if column.type_name == "BINARY" else data_type
        items.append(f"{name} {data_type or column.type.sql('snowflake')}" + " NOT NULL" * column.not_null)
        items[-1] += f" DEFAULT {default}" if default else ""
        if column.type_name == "TEXT" and column.sizes[0] < catalog.TEXT_LENGTH:
            items[-1] += f" CHECK (LENGTH({name}) <= {column.sizes[0]})"
    return f"CREATE TABLE {quoted(*key)} ({', '.join(items)})"


def read_table(create: exp.Create, execute: Execute) -> Table:
    items = create.this.expressions if isinstance(create.this, exp.Schema) else []
    typed = [item for item in items if isinstance(item, exp.ColumnDef) and item.kind]
    properties = create.args.get("properties") or exp.Properties()
    table = Table(
        [read_column(item, execute) for item in typed], transient=bool(properties.find(exp.TransientProperty))
    )
    if comment := properties.find(exp.SchemaCommentProperty):
        table.comment = comment.name
    if cluster := next((it for it in properties.expressions if "Cluster" in type(it).__name__), None):
        table.cluster_by = f"LINEAR({', '.join(it.sql('snowflake') for it in cluster.expressions)})"
    if key := create.this.find(exp.PrimaryKey):
        table.key_name = key.parent.name if isinstance(key.parent, exp.Constraint) else "SYS_CONSTRAINT"
        table.key_columns = [column.name for column in key.expressions]
        for column in table.columns:
            column.not_null |= column.name in table.key_columns
    return table


def altered(old: Table, action: str, has_rows: bool, execute: Execute) -> tuple[Table, dict[str, str]]:
    """The table after an ALTER TABLE, with the old name of each column that it keeps."""
    table, origins = copy.deepcopy(old), {column.name: column.name for column in old.columns}

    def matches(pattern: str) -> re.Match[str] | None:
        return re.fullmatch(pattern, action, re.IGNORECASE | re.DOTALL)

    def column_named(written: str, unclustered: bool = False) -> Column:
        name = parse(written).name
        clustered = [it.name for it in parse(table.cluster_by or "0").find_all(exp.Column)]
        require(name in origins, f"invalid identifier '{name}'")
        require(not unclustered or name not in clustered, f"column '{name}' belongs to a clustering key")
        return next(column for column in table.columns if column.name == name)

    if match := matches(rf"ADD CONSTRAINT ({NAME}) PRIMARY KEY \((.*)\)"):
        require(not table.key_columns, "primary key already exists")
        table.key_name = parse(match[1]).name
        table.key_columns = [column_named(name).name for name in re.findall(NAME, match[2])]
    elif match := matches("ADD (?:COLUMN )?(.*)"):
        column = read_column(parse(f"CREATE TABLE T ({match[1]})").this.expressions[0], execute)
        require(re.fullmatch(r"'.*'|-?[\d.]+|TRUE|FALSE|NULL", column.default or "NULL"), "invalid default expression")
        require(not has_rows or not column.sequence, "cannot add an identity column to a table with rows")
        table.columns.append(column)
    elif match := matches(f"DROP COLUMN ({NAME})"):
        table.columns.remove(column := column_named(match[1], unclustered=True))
        del origins[column.name]
        table.key_columns = [] if column.name in table.key_columns else table.key_columns
    elif match := matches(f"RENAME COLUMN ({NAME}) TO ({NAME})"):
        column, name = column_named(match[1], unclustered=True), parse(match[2]).name
        table.key_columns = [name if it == column.name else it for it in table.key_columns]
        origins[name], column.name = origins.pop(column.name), name
    elif match := matches(f"ALTER COLUMN ({NAME}) SET DATA TYPE (.*)"):
        column, new = column_named(match[1]), Column("", exp.DataType.build(match[2], dialect="snowflake"))
        kinds = (column.type_name, new.type_name)
        is_longer = kinds == ("TEXT", "TEXT") and new.sizes >= column.sizes
        require(is_longer or (kinds == ("NUMBER", "NUMBER") and new.sizes[1] == column.sizes[1]), "cannot change type")
        column.type = new.type
    elif match := matches(f"ALTER COLUMN ({NAME}) (SET|DROP) NOT NULL"):
        column_named(match[1]).not_null = match[2].upper() == "SET"
    elif match := matches(f"ALTER COLUMN ({NAME}) DROP DEFAULT"):
        column = column_named(match[1])
        column.default = column.sequence = column.identity_start = None
    elif match := matches(f"ALTER COLUMN ({NAME}) COMMENT ('.*')"):
        column_named(match[1]).comment = parse(match[2]).name
    elif match := matches("SET COMMENT = ('.*')"):
        table.comment = parse(match[1]).name
    elif matches("DROP PRIMARY KEY"):
        require(table.key_columns, "primary key does not exist")
        table.key_columns = []
    elif match := matches(r"CLUSTER BY (\(.*\))|DROP CLUSTERING KEY"):
        table.cluster_by = match[1] and f"LINEAR{match[1]}"
    else:
        require(matches("RESUME RECLUSTER"), f"the emulator cannot ALTER TABLE {action}")
    return table, origins
