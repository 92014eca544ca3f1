"""What differs from one kind of database to the next, where SQLAlchemy does not hide it."""

import re
from calendar import timegm
from collections.abc import Callable
from datetime import date
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import mssql, mysql
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.schema import CreateColumn, ExecutableDDLElement
from sqlalchemy.sql.functions import FunctionElement

_MYSQL = ("mysql", "mariadb")
_WITHOUT_TRANSACTIONS = ("MyISAM", "Aria", "MEMORY", "ARCHIVE", "CSV")

# MySQL's TEXT and BLOB hold only 64 KB, and SQL Server cannot compare its NTEXT or IMAGE.
LONG_TEXT = sa.UnicodeText().with_variant(mysql.LONGTEXT(), *_MYSQL).with_variant(mssql.NVARCHAR(), "mssql")
BYTES = sa.LargeBinary().with_variant(mysql.LONGBLOB(), *_MYSQL).with_variant(mssql.VARBINARY(), "mssql")
TEXT = LONG_TEXT.with_variant(sa.String(4000), "oracle")
"""Text to join, group or sort by, none of which Oracle can do with a CLOB."""

_TABLE_OPTIONS: dict[str, Any] = {
    f"{name}_{option}": value
    for name in _MYSQL
    for option, value in (("engine", "InnoDB"), ("charset", "utf8mb4"))
}
"""A server's defaults may be an engine with no transactions, and Latin-1."""

_LOCK_TIMEOUT = {
    "postgresql": ("SET lock_timeout = '1s'", "RESET lock_timeout"),
    "mssql": ("SET LOCK_TIMEOUT 1000", "SET LOCK_TIMEOUT -1"),
} | dict.fromkeys(_MYSQL, ("SET lock_wait_timeout = 1", "SET lock_wait_timeout = DEFAULT"))
_TIMED_OUT = re.compile(r"LockNotAvailable|55P03|\((1205|1222)\b")
"""By their codes, as the messages are in the server's language."""


def new_table(name: str, schema: str | None, *columns: sa.Column[Any]) -> sa.Table:
    return sa.Table(name, sa.MetaData(), *columns, schema=schema, **_TABLE_OPTIONS)


def column_names(connection: sa.Connection, name: str, schema: str | None) -> list[str] | None:
    """A table's columns as it spells them, or None if there is no such table to read.

    A query finds the table as every later statement will. Reflection does not, and fails on DuckDB.
    """
    no_rows = sa.select(sa.text("*")).select_from(sa.table(name, schema=schema)).where(sa.false())
    try:
        with connection.begin(), connection.execute(no_rows) as result:
            return list(result.keys())
    except sa.exc.DBAPIError as error:
        if error.connection_invalidated:
            raise
        return None


def bind_type(dialect: sa.Dialect, column: sa.Column[Any]) -> Any:
    """The type to send a column's cells as. With none, the database converts them to the type that it has.

    The drivers for Oracle and SQL Server must be told, or they send long text wrongly.
    """
    return column.type if dialect.name in ("oracle", "mssql") else sa.types.NullType()


def refuse_lossy_writes(connection: sa.Connection) -> None:
    """Unless it is strict, MySQL cuts or changes a cell that does not fit, and goes on."""
    if connection.dialect.name in _MYSQL:
        with connection.begin():
            connection.exec_driver_sql(
                "SET sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'STRICT_ALL_TABLES')"
            )


def has_transactions(connection: sa.Connection, name: str, schema: str | None) -> bool:
    """In MySQL that is a matter of each table's engine."""
    if connection.dialect.name not in _MYSQL:
        return True
    options = sa.inspect(connection).get_table_options(name, schema)
    return options.get(f"{connection.dialect.name}_engine") not in _WITHOUT_TRANSACTIONS


def unless_locked(connection: sa.Connection, change: Callable[[], object]) -> None:
    """Make a change to a table, or give up if someone is reading it."""

    def run(statement: str) -> None:
        with connection.begin():
            if statement:
                connection.exec_driver_sql(statement)

    limit, no_limit = _LOCK_TIMEOUT.get(connection.dialect.name, ("", ""))
    run(limit)
    try:
        with connection.begin():
            change()
    except sa.exc.DBAPIError as error:
        if not _TIMED_OUT.search(repr(error.orig)):
            raise
    finally:
        run(no_limit)


class AddColumn(ExecutableDDLElement):
    def __init__(self, column: sa.Column[Any]) -> None:
        self.column = column


@compiles(AddColumn)
def _add_column(statement: AddColumn, compiler: Any, **_: Any) -> str:
    table = compiler.preparer.format_table(statement.column.table)
    # Oracle and SQL Server refuse ADD COLUMN, and all take ADD.
    return f"ALTER TABLE {table} ADD {compiler.process(CreateColumn(statement.column))}"


def stored_date(connection: sa.Connection, column: sa.Column[Any], when: date) -> Any:
    """SQLite has no dates. OHDSI keeps them in columns of numbers, as seconds since 1970."""
    if connection.dialect.name != "sqlite":
        return when
    declared = sa.inspect(connection).get_columns(column.table.name, column.table.schema)
    (kind,) = (each["type"] for each in declared if each["name"] == column.name)
    return timegm(when.timetuple()) if isinstance(kind, sa.Integer | sa.Numeric | sa.Float) else str(when)


class ReadDate(FunctionElement[Any]):
    """A column of dates, which in SQLite may be OHDSI's seconds since 1970."""

    inherit_cache = True


class ReadDatetime(FunctionElement[Any]):
    inherit_cache = True


@compiles(ReadDate)
@compiles(ReadDatetime)
def _as_it_is(element: Any, compiler: Any, **options: Any) -> str:
    return compiler.process(element.clauses, **options)


@compiles(ReadDate, "sqlite")
def _date_from_seconds(element: Any, compiler: Any, **options: Any) -> str:
    cell = _as_it_is(element, compiler, **options)
    # Seconds fall on a midnight. Other numbers, such as 20240131, are left as they are.
    is_seconds = f"typeof({cell}) IN ('integer', 'real') AND {cell} % 86400 = 0"
    return f"CASE WHEN {is_seconds} THEN date({cell}, 'unixepoch') ELSE {cell} END"


@compiles(ReadDatetime, "sqlite")
def _datetime_from_seconds(element: Any, compiler: Any, **options: Any) -> str:
    cell = _as_it_is(element, compiler, **options)
    return (
        f"CASE WHEN typeof({cell}) IN ('integer', 'real') THEN datetime({cell}, 'unixepoch') ELSE {cell} END"
    )
