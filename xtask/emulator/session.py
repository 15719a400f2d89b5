"""One session. fakesnow translates every query and all DML; this adds what it lacks around that."""

import re
import uuid
from collections.abc import Callable

from fakesnow import engine
from fakesnow.types import QueryResult
from sqlglot import exp

import catalog
import ddl
from catalog import Column, Key, Table
from ddl import PATH, parse, quoted, require

# Nothing in the emulator is granted, tagged, masked or streamed.
ALWAYS_EMPTY = r"SHOW (GRANTS|STREAMS) .*|SELECT \* FROM TABLE\(.*\.INFORMATION_SCHEMA\.(POLICY|TAG)_REFERENCES.*"
DONE = QueryResult.status()
# The session whose open transaction has changed or deleted rows of each table.
locks: dict[Key, Session] = {}


class Blocked(Exception):
    """Another transaction holds the table. Snowflake waits then, where DuckDB would fail."""


def fill_gaps(tree: exp.Expr) -> None:
    """Rewrites what fakesnow translates wrongly, or not at all."""
    for join in tree.find_all(exp.Join):
        if join.args.get("match_condition"):
            sides = [join.parent.args["from_"].alias_or_name, join.alias_or_name] if join.parent else []
            for name in join.args.pop("using", None) or []:
                left, right = (exp.column(name.name, side, quoted=True) for side in sides)
                join.on(left.eq(right), copy=False)
    # Snowflake's LISTAGG of nothing is empty, not NULL.
    for listed in list(tree.find_all(exp.GroupConcat)):
        whole: exp.Expr = listed.parent if isinstance(listed.parent, exp.WithinGroup) else listed
        whole = whole.parent if isinstance(whole.parent, exp.Window) else whole
        whole.replace(exp.Coalesce(this=whole.copy(), expressions=[exp.Literal.string("")]))
    # Without a cast to go by, fakesnow drops a date format.
    for call in tree.find_all(exp.ToChar):
        if call.text("format").startswith("YYYY"):
            moment = exp.cast(call.this, "TIMESTAMP")
            call.replace(parse(f"TO_CHAR({moment.sql('snowflake')}, {call.args['format'].sql('snowflake')})"))


def start_engine() -> engine.FakeSnow:
    fake = engine.FakeSnow()
    # fakesnow's own macro takes a timestamp of which it has lost track for a time of day.
    date_add = "CREATE OR REPLACE MACRO _fs_global.main._fs_date_add(moment, span) AS moment + span"
    fake.open_session()._duck.raw.execute(date_add)
    return fake


class Session:
    def __init__(self, connection: engine.Session) -> None:
        self.connection, self.duckdb = connection, connection._duck.raw
        self.in_transaction = False
        # DuckDB's temporary tables have no schemas, so each is a plain table under a name that only we know.
        self.temporary: dict[Key, Key] = {}

    def run(self, text: str) -> QueryResult:
        text = re.sub(r"\A(\s|--.*\n)*", "", text).strip()

        def matches(pattern: str) -> re.Match[str] | None:
            return re.fullmatch(pattern, text, re.IGNORECASE | re.DOTALL)

        if matches(ALWAYS_EMPTY):
            return catalog.listing("name", [])
        if matches("ALTER SESSION SET QUERY_TAG = '.*'"):
            return DONE
        if match := matches(f"SHOW PRIMARY KEYS IN SCHEMA ({PATH})"):
            return catalog.primary_keys(*self.key(f"{match[1]}.T")[:2])
        if matches("BEGIN|COMMIT|ROLLBACK"):
            return self.control(text.upper())
        if match := matches(rf"ALTER TABLE ({PATH})\s+(.*)"):
            return self.define(lambda: self.alter(self.key(match[1]), match[2]))
        tree = parse(text)
        if isinstance(tree, exp.Create) and tree.kind in ("SCHEMA", "TABLE", "VIEW"):
            return self.define(lambda: self.create(tree, text))
        if isinstance(tree, exp.Drop) and tree.kind in ("SCHEMA", "TABLE", "VIEW"):
            return self.define(lambda: self.drop(tree))
        # fakesnow takes TRUNCATE for DDL, which would commit.
        statement = exp.delete(tree.expressions[0]) if isinstance(tree, exp.TruncateTable) else tree
        if isinstance(statement, exp.Query | exp.DML):
            self.lock(statement)
            return self.execute(self.resolve(statement))
        self.control("COMMIT")
        return self.execute(statement)

    def control(self, statement: str) -> QueryResult:
        if self.in_transaction != (statement == "BEGIN"):
            self.in_transaction = not self.in_transaction
            for key in [key for key, holder in locks.items() if holder is self]:
                del locks[key]
            self.execute(statement)
        return DONE

    def lock(self, tree: exp.Expr) -> None:
        if isinstance(tree, exp.Update | exp.Delete | exp.Merge):
            key = self.key(tree.this)
            if locks.get(key, self) is not self:
                raise Blocked(f"Statement has locked table '{key[2]}' for too long.")
            if self.in_transaction:
                locks[key] = self

    def execute(self, statement: exp.Expr | str) -> QueryResult:
        tree = parse(statement) if isinstance(statement, str) else statement
        fill_gaps(tree)
        result = self.connection._execute_parsed(tree)
        # fakesnow would keep every result.
        self.connection.results_cache.clear()
        if not isinstance(result, QueryResult):
            raise NotImplementedError("the emulator has no stages")
        return result

    def key(self, table: exp.Table | str) -> Key:
        name = next(parse(f"SELECT 1 FROM {table}").find_all(exp.Table)) if isinstance(table, str) else table
        return name.catalog or self.connection.database or "", name.db or self.connection.schema or "", name.name

    def resolve(self, tree: exp.Expr) -> exp.Expr:
        """Points a statement at this session's temporary tables, and at our INFORMATION_SCHEMA."""
        for table in [table for table in tree.find_all(exp.Table) if table.db]:
            key = self.key(table)
            if key[1] == "INFORMATION_SCHEMA":
                self.duckdb.register(key[2], catalog.information_schema(key[0], key[2]).table)
                table.replace(exp.table_(key[2], "main", "temp", alias=table.alias or None))
            elif key in self.temporary:
                table.set("this", exp.to_identifier(self.temporary[key][2], quoted=True))
            else:
                self.existing(key)
        return tree

    def existing(self, key: Key) -> Table:
        require(key in catalog.tables, f"Object '{'.'.join(key)}' does not exist or not authorized.")
        return catalog.tables[key]

    def define(self, change: Callable[[], None]) -> QueryResult:
        """As on Snowflake, DDL commits the open transaction. A change that fails has touched only a draft."""
        self.control("COMMIT")
        change()
        return DONE

    def create(self, create: exp.Create, text: str) -> None:
        key = self.key(next(create.this.find_all(exp.Table)))
        if create.kind == "SCHEMA":
            self.execute(f"CREATE SCHEMA {'IF NOT EXISTS ' * bool(create.args.get('exists'))}{quoted(*key[:2])}")
            catalog.schemas.add(key[:2])
            return
        is_temporary, is_view = bool(create.find(exp.TemporaryProperty)), create.kind == "VIEW"
        if key in (self.temporary if is_temporary else catalog.tables):
            require(is_temporary or bool(catalog.tables[key].view) == is_view, f"Object '{key[2]}' already exists.")
            if create.args.get("exists"):
                return
            require(create.args.get("replace"), f"Object '{key[2]}' already exists.")
        table = ddl.read_table(create, self.duckdb.execute)
        query = create.expression and self.resolve(create.expression).sql("snowflake")
        if query and not table.columns:
            shape = self.execute(f"SELECT * FROM ({query}) LIMIT 0")
            listed = [item.name for item in create.this.expressions] or shape.table.column_names
            types = [catalog.declared(column.type) for column in shape.columns]
            table.columns = [Column(*column) for column in zip(listed, types, strict=True)]
        if is_view:
            names = ", ".join(quoted(column.name) for column in table.columns)
            self.execute(f"CREATE OR REPLACE VIEW {quoted(*key)} ({names}) AS {query}")
            table.view, catalog.tables[key] = text, table
        elif is_temporary:
            self.temporary[key] = self.draft(key, table, query)
        else:
            self.promote(self.draft(key, table, query), key, table)

    def draft(self, beside: Key, table: Table, rows: str | None) -> Key:
        key = (*beside[:2], f"T{uuid.uuid4().hex}")
        self.execute(ddl.create_statement(key, table))
        if rows:
            self.execute(f"INSERT INTO {quoted(*key)} {rows}")
        return key

    def promote(self, draft: Key, key: Key, table: Table) -> None:
        self.execute(f"DROP TABLE IF EXISTS {quoted(*key)}")
        self.execute(f"ALTER TABLE {quoted(*draft)} RENAME TO {quoted(*key)}")
        catalog.tables[key] = table

    def alter(self, key: Key, action: str) -> None:
        """Copies the table for every change, as DuckDB can neither move one nor alter its constraints."""
        old, source = self.existing(key), quoted(*key)
        require(not old.view, f"Object '{key[2]}' is a view.")
        if match := re.fullmatch(f"RENAME TO ({PATH})", action, re.IGNORECASE):
            require((target := self.key(match[1])) not in catalog.tables, f"Object '{target[2]}' already exists.")
            self.promote(self.draft(target, old, f"SELECT * FROM {source}"), target, old)
            self.execute(f"DROP TABLE {source}")
            del catalog.tables[key]
            return
        has_rows = self.execute(f"SELECT 1 FROM {source} LIMIT 1").rowcount > 0
        table, origins = ddl.altered(old, action, has_rows, self.duckdb.execute)
        new_names, old_names = (", ".join(map(quoted, names)) for names in (origins, origins.values()))
        self.promote(self.draft(key, table, f"({new_names}) SELECT {old_names} FROM {source}"), key, table)

    def drop(self, drop: exp.Drop) -> None:
        key = self.key(next(drop.find_all(exp.Table)))
        if drop.kind == "SCHEMA":
            self.execute(f"DROP SCHEMA {'IF EXISTS ' * bool(drop.args.get('exists'))}{quoted(*key[:2])} CASCADE")
            catalog.schemas.discard(key[:2])
            catalog.tables = {other: table for other, table in catalog.tables.items() if other[:2] != key[:2]}
        elif key in self.temporary:
            self.execute(f"DROP TABLE {quoted(*self.temporary.pop(key))}")
        elif key in catalog.tables or not drop.args.get("exists"):
            self.existing(key)
            self.execute(f"DROP {drop.kind} {quoted(*key)}")
            del catalog.tables[key]
