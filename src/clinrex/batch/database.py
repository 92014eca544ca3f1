"""Reads notes from a SQL query, through SQLAlchemy. No message from here holds a password or a note."""

import re
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, cast

from clinrex.data.tables.table import Record, Table, paged
from clinrex.errors import InputError, RunError

try:
    import sqlalchemy as sa
except ImportError:
    raise InputError(
        "databases need an extra. Install clinrex[database], and your database's driver, such as psycopg."
    ) from None

_ROWS_AT_ONCE = 500
_NO_ROOM = re.compile("disk is full|disk I/O error|No space left|The table .* is full")
_QUOTED = re.compile(r"""(?<!\w)["'`](?:.*["'`](?!\w)|.*)""")
"""From a message's first quotation mark to its last, as a quoted note may hold such marks itself."""
_COLUMN_NAMED = re.compile(r"""(?:column|Field|failed:) (?:["'`]?\w+["'`]?\.)*["'`]?(\w+)""")
_WORD = re.compile(r"\w+")
_IN_A_FILE = ("sqlite", "duckdb")
_VIEWS = frozenset([memoryview, bytearray])
"""Some drivers give a binary cell as one of these."""


class Database:
    """A database, by its URL. `name` is the URL without what may be secret."""

    def __init__(self, url: str) -> None:
        try:
            self._url = sa.make_url(url)
            self._backend = self._url.get_backend_name()
            if "@" in f"{self._url.host}{self._url.database}" and self._backend not in _IN_A_FILE:
                raise ValueError  # The rest of the password would be shown as the host.
        except (sa.exc.ArgumentError, ValueError):
            raise InputError(
                "a database URL is like postgresql+psycopg://user@host/name or sqlite:///notes.db. "
                "In a password, write @ as %40 and / as %2F."
            ) from None
        self.name = f"{self._url.drivername}://{self._url.host or ''}/{self._url.database or ''}"
        in_a_file, path = self._backend in _IN_A_FILE, self._url.database or ":memory:"
        self._in_memory = in_a_file and path.startswith(":memory:")
        self.file = Path(path).resolve() if in_a_file and not self._in_memory else None
        if in_a_file and self._url.host:
            raise self._no_file("it names no file")
        # DuckDB in memory is of use for reading, as its queries can name files.
        if self._backend == "sqlite":
            self.check_lasts()
        try:
            # For SQLite there is one connection, which reading and writing can share.
            pool = sa.StaticPool if self._backend == "sqlite" else sa.NullPool
            self._engine = sa.create_engine(self._url, hide_parameters=True, poolclass=pool)
        except ImportError as error:
            raise InputError(
                f"{self.name}: its driver, {error.name}, is not installed. "
                "Install it, or name another in the URL, as in postgresql+psycopg://."
            ) from None
        except (sa.exc.ArgumentError, TypeError, ValueError):
            raise InputError(
                f"{self.name}: SQLAlchemy knows no such database, or no such option. "
                "Some need a package of their own, such as duckdb-engine."
            ) from None

    def check_lasts(self) -> None:
        if self._in_memory:
            raise self._no_file("it names no file")

    def connect(self) -> sa.Connection:
        try:
            return self._engine.connect()
        except sa.exc.DBAPIError as error:
            raise InputError(f"{self.name}: cannot connect ({self._cause(error)}). Check the URL.") from None

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def explaining(self, doing: str, advice: str, columns: Collection[str] = ()) -> Iterator[None]:
        """Turn the database's errors into ours. If one is about one of these columns, it is named."""
        try:
            yield
        except sa.exc.DBAPIError as error:
            cause = self._cause(error, columns)
            if error.connection_invalidated or _NO_ROOM.search(str(error.orig)):
                raise RunError(f"{self.name}: {doing} stopped ({cause}).") from None
            raise InputError(f"{self.name}: {doing} failed ({cause}). {advice}") from None
        except sa.exc.IdentifierError:
            raise InputError(f"{self.name}: {doing} failed, as its name is too long. Shorten it.") from None

    @contextmanager
    def query(self, query: str | sa.Select[Any]) -> Iterator[Table]:
        """The rows of a query as they arrive, in a transaction that is never committed."""
        if self.file and not self.file.is_file():
            raise self._no_file("no such file")
        if isinstance(query, str) and "\0" in query:
            raise InputError("the query has NUL characters, as UTF-16 text has. Pass --encoding utf-16.")
        explaining = partial(self.explaining, "the query", "Try it in the database's own client.")
        with self.connect() as connection:
            if self._backend == "sqlite":
                cast(Any, connection.connection.dbapi_connection).text_factory = _text_or_bytes
            connection.execution_options(yield_per=_ROWS_AT_ONCE)
            with explaining():
                if isinstance(query, str):  # As typed: neither % nor : marks a parameter.
                    statement = query.rstrip().removesuffix(";")  # Which Oracle refuses.
                    result = connection.exec_driver_sql(statement, execution_options={"no_parameters": True})
                else:
                    result = connection.execute(query)
            if not result.returns_rows:
                raise InputError(f"{self.name}: the query gives no rows. It should be a SELECT.")
            names = list(result.keys())

            def records() -> Iterator[Record]:
                with explaining():
                    for number, row in enumerate(result, 1):
                        cells = row if _VIEWS.isdisjoint(map(type, row)) else map(_plain, row)
                        yield number, dict(zip(names, cells, strict=True))
                    connection.rollback()  # Its locks would bar a change to a table that it has read.

            with closing(result):
                yield Table("the query", "row", names, lambda _: paged(records(), lambda: 0))

    def _no_file(self, cause: str) -> InputError:
        example = f"{self._url.drivername}:///{(Path.cwd() / 'notes.db').as_posix()}"
        return InputError(f"{self.name}: {cause}. Write its path after three slashes, like {example}.")

    def _cause(self, error: sa.exc.DBAPIError, columns: Collection[str] = ()) -> str:
        """The driver's message without the password, or only its kind where it may quote a cell."""
        parts: Any = getattr(error.orig, "args", ())
        coded = len(parts) == 2  # The drivers for MySQL and ODBC give a code and a message.
        kind = type(error.orig).__name__ + (f" {parts[0]}" if coded else "")
        cause = str(parts[1] if coded else error.orig).strip().partition("\n")[0] or kind
        if _NO_ROOM.search(cause):
            return "no room on its disk"
        about_cells = isinstance(error, sa.exc.DataError | sa.exc.IntegrityError)
        if about_cells or (error.params and self._backend != "sqlite"):
            named = [name for name in _COLUMN_NAMED.findall(cause) if name in columns]
            return f"{kind} in column {named[0]}" if named else kind
        if error.statement:
            cause = _without_cells(
                cause, f"{error.statement} {self.name} {self._url.username} {' '.join(columns)}"
            )
        options = ";".join(
            f"{name}={each}" for name, some in self._url.normalized_query.items() for each in some
        )
        for secret in (self._url.password, *re.findall(r"(?i)(?:pwd|password)=\{?([^;}]+)", options)):
            cause = cause.replace(secret, "***") if secret else cause
        return cause


def _without_cells(message: str, known: str) -> str:
    """A message, cut short where it first quotes a word that is not among the known ones."""
    words = set(_WORD.findall(known.lower()))
    quoted = _QUOTED.search(message)
    for word in _WORD.finditer(message, *quoted.span()) if quoted else ():
        if word[0].lower() not in words:
            return f"{message[: word.start()]}..."
    return message


def _plain(cell: Any) -> Any:
    return bytes(cell) if type(cell) in _VIEWS else cell


def _text_or_bytes(cell: bytes) -> str | bytes:
    """SQLite stores any bytes as text. Those that are not UTF-8 should spoil one note, and not the run."""
    try:
        return cell.decode()
    except UnicodeError:
        return cell
