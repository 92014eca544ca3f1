"""Keeps the parts of a run that are done, beside its output, until the output is whole."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Protocol

from clinrex.errors import InputError, RunError
from clinrex.files import check_writable, unwritable


class Journal(Protocol):
    """Records numbered from 0. Each is kept whole or not at all."""

    name: str

    def __len__(self) -> int: ...

    def get(self, number: int) -> bytes: ...

    def put(self, number: int, record: bytes) -> None: ...

    def clear(self) -> None: ...


@contextmanager
def journal_beside(output: Path) -> Iterator[Journal]:
    """A journal in `NAME.resume`, locked against other runs. It stays if there is work to resume."""
    check_writable(output)
    folder = Path(f"{output}.resume")
    path = folder / "journal"
    if folder.exists() and not path.exists() and (folder.is_file() or any(folder.iterdir())):
        raise _damaged(folder)
    journal, finished = None, False
    try:
        folder.mkdir(exist_ok=True)
        with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as connection:
            journal = _File(str(folder), connection)
            yield journal
            finished = True
    except sqlite3.DatabaseError as error:
        raise _explained(error, folder, output) from None
    except OSError as error:
        raise unwritable(output, error) from None
    finally:
        if finished or (journal is not None and not len(journal)):
            shutil.rmtree(folder, ignore_errors=True)


class _File:
    """A SQLite database, for its transactions, and for a lock that ends with its process on any system."""

    def __init__(self, name: str, connection: sqlite3.Connection) -> None:
        self.name, self._connection = name, connection
        connection.executescript(
            "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
            "CREATE TABLE IF NOT EXISTS records (number INTEGER PRIMARY KEY, record BLOB NOT NULL)"
        )
        (self._count,) = connection.execute("SELECT count(*) FROM records").fetchone()

    def __len__(self) -> int:
        return self._count

    def get(self, number: int) -> bytes:
        found = self._connection.execute("SELECT record FROM records WHERE number = ?", (number,))
        return found.fetchone()[0]

    def put(self, number: int, record: bytes) -> None:
        self._connection.execute("INSERT INTO records VALUES (?, ?)", (number, record))
        self._count += 1

    def clear(self) -> None:
        self._connection.execute("DELETE FROM records")
        self._count = 0


def _explained(error: sqlite3.DatabaseError, folder: Path, output: Path) -> InputError:
    if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
        return InputError(f"{output}: another run is writing it. Wait for that one, or give -o another name.")
    if error.sqlite_errorcode in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
        return _damaged(folder)
    return RunError(f"{output}: cannot be written ({error}). Make room on its disk.")


def _damaged(folder: Path) -> InputError:
    return InputError(f"{folder}: it holds no run that can be resumed. Delete it, or give -o another name.")
