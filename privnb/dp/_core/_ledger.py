"""The SQLite ledger behind a budget, in a file or in memory. docs/budget.md gives the format."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path, PurePath
from typing import NamedTuple, NoReturn
from urllib.parse import quote

from privnb.dp._core._accounting import Cost
from privnb.errors import InputError

FORMAT = 1
_APPLICATION_ID = int.from_bytes(b"pvnb")
_WAIT_SECONDS = 30
_AMOUNTS = "epsilon, delta, rho, threshold_delta"
_AMOUNT_COLUMNS = _AMOUNTS.replace(",", " TEXT NOT NULL,") + " TEXT NOT NULL"
_SCHEMA = (
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
    "CREATE TABLE limits (epsilon TEXT NOT NULL, delta TEXT NOT NULL, accounting TEXT NOT NULL)",
    f"CREATE TABLE spent ({_AMOUNT_COLUMNS})",
    "CREATE TABLE charges (id INTEGER PRIMARY KEY, time TEXT NOT NULL, query TEXT NOT NULL, "
    f"{_AMOUNT_COLUMNS})",
    "CREATE TABLE answers (name TEXT PRIMARY KEY, time TEXT NOT NULL, arguments TEXT NOT NULL, "
    "answer TEXT NOT NULL)",
    "INSERT INTO spent VALUES ('0', '0', '0', '0')",
)


class BudgetLimits(NamedTuple):
    epsilon: float
    delta: float
    accounting: str


class Charge(NamedTuple):
    time: datetime
    query: str
    cost: Cost


class AnswerRecord(NamedTuple):
    time: datetime
    arguments: str
    answer: str


class _Damaged(Exception):
    """The file is a database, but does not hold what a ledger holds."""


def _cost(texts: list[str]) -> Cost:
    try:
        amounts = [Fraction(text) for text in texts]
    except (TypeError, ValueError, ArithmeticError):
        raise _Damaged from None
    if min(amounts) < 0:
        raise _Damaged
    return Cost(*amounts)


def _time(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except (TypeError, ValueError):
        raise _Damaged from None


def _texts(cost: Cost) -> list[str]:
    return [str(amount) for amount in (cost.eps, cost.delta, cost.rho, cost.threshold_delta)]


def _storable(text: str) -> str:
    """Escape lone surrogates, which a column's name may hold and SQLite refuses."""
    return text.encode(errors="backslashreplace").decode()


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class LedgerTransaction:
    """Reads and writes the ledger during one transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute

    def _only_row(self, query: str) -> list[str]:
        rows = self._run(query).fetchall()
        if len(rows) != 1:
            raise _Damaged
        return list(rows[0])

    def create(self, limits: BudgetLimits) -> None:
        for statement in _SCHEMA:
            self._run(statement)
        self._run("INSERT INTO limits VALUES (?, ?, ?)", [str(each) for each in limits])

    def format(self) -> int:
        if self._run("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
            raise _Damaged
        return int(self._run("PRAGMA user_version").fetchone()[0])

    def check(self) -> None:
        """Check the file. Totals are stored beside the charges so that a loss of either shows."""
        total = sum((charge.cost for charge in self.charges()), Cost())
        self._run("SELECT name, time, arguments, answer FROM answers LIMIT 0")
        sound = self._only_row("PRAGMA integrity_check(1)") == ["ok"]
        if not (sound and self.format() == FORMAT and total == self.spent()):
            raise _Damaged

    def limits(self) -> BudgetLimits:
        epsilon, delta, accounting = self._only_row("SELECT epsilon, delta, accounting FROM limits")
        try:
            return BudgetLimits(float(epsilon), float(delta), accounting)
        except (TypeError, ValueError):
            raise _Damaged from None

    def spent(self) -> Cost:
        return _cost(self._only_row(f"SELECT {_AMOUNTS} FROM spent"))

    def charges(self) -> list[Charge]:
        rows = self._run(f"SELECT time, query, {_AMOUNTS} FROM charges ORDER BY id")
        return [Charge(_time(time), query, _cost(amounts)) for time, query, *amounts in rows]

    def add(self, query: str, cost: Cost) -> None:
        self._run(
            f"INSERT INTO charges (time, query, {_AMOUNTS}) VALUES (?, ?, ?, ?, ?, ?)",
            [_now(), _storable(query), *_texts(cost)],
        )
        self._run(f"UPDATE spent SET ({_AMOUNTS}) = (?, ?, ?, ?)", _texts(self.spent() + cost))

    def find_answer(self, name: str) -> AnswerRecord | None:
        query = "SELECT time, arguments, answer FROM answers WHERE name = ?"
        row = self._run(query, [_storable(name)]).fetchone()
        return row and AnswerRecord(_time(row[0]), *row[1:])

    def answer_names(self) -> list[str]:
        """List the stored answers, the oldest first."""
        return [name for (name,) in self._run("SELECT name FROM answers ORDER BY rowid")]

    def store_answer(self, name: str, arguments: str, answer: str) -> None:
        row = [_storable(name), _now(), arguments, answer]
        self._run("INSERT INTO answers VALUES (?, ?, ?, ?)", row)


@contextmanager
def _transaction(connection: sqlite3.Connection, write: bool) -> Iterator[LedgerTransaction]:
    with connection:  # commits, or rolls back on any error
        connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        yield LedgerTransaction(connection)


class MemoryLedger:
    """Lasts as long as the process. A copy of it could be spent a second time, so none is made."""

    def __init__(self, limits: BudgetLimits) -> None:
        self._connection = sqlite3.connect(
            ":memory:", isolation_level=None, check_same_thread=False
        )
        self._lock = threading.RLock()
        self._process = os.getpid()
        self._unlimited = limits.epsilon == float("inf")
        with self.open(write=True) as ledger:
            ledger.create(limits)

    def __del__(self) -> None:
        self._connection.close()

    def __reduce__(self) -> NoReturn:
        raise InputError(
            "A budget in memory cannot be copied or shared with another process, as each copy "
            "could be spent in full. Keep it in a file: privnb.Budget(..., path='budget.sqlite')."
        )

    @contextmanager
    def open(self, *, write: bool = False) -> Iterator[LedgerTransaction]:
        if write and os.getpid() != self._process and not self._unlimited:
            self.__reduce__()
        with self._lock, _transaction(self._connection, write) as ledger:
            yield ledger


def _file_uri(path: PurePath) -> str:
    """Spell a path as a URI. ``as_uri`` gives a network path an authority, which SQLite refuses."""
    slashed = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{slashed}" if slashed.startswith("/") else f"file:///{slashed}"


@contextmanager
def _connect(path: Path, mode: str) -> Iterator[sqlite3.Connection]:
    address = f"{_file_uri(path)}?mode={mode}"
    try:
        with closing(
            sqlite3.connect(address, timeout=_WAIT_SECONDS, isolation_level=None, uri=True)
        ) as connection:
            # FULL does not sync the journal's removal, so a power cut could undo a charge.
            connection.execute("PRAGMA synchronous = EXTRA")
            connection.execute("PRAGMA fullfsync = ON")  # a Mac's plain sync is not enough
            yield connection
    except (sqlite3.DatabaseError, UnicodeDecodeError, _Damaged) as error:
        fault = _explain(getattr(error, "sqlite_errorname", ""))
        raise InputError(f"The ledger {str(path)!r} {fault}") from None


def _explain(code: str) -> str:
    if code.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        return f"stayed locked for {_WAIT_SECONDS} s. Close the program that holds it."
    if code.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_FULL", "SQLITE_IOERR")):
        return (
            "cannot be opened or written. Check that it has not been moved, and that its "
            "folder exists, has room and may be written to."
        )
    return (
        "is damaged, or is not a privnb ledger, and was left as it is. Restore it from a "
        "backup; a ledger at a new path would forget what has been spent."
    )


def _check_limits(ledger: LedgerTransaction, path: Path) -> BudgetLimits:
    if ledger.format() > FORMAT:
        raise InputError(
            f"The ledger {str(path)!r} was written by a newer privnb, in format "
            f"{ledger.format()}, and was left as it is. Upgrade privnb to use it."
        )
    ledger.check()
    return ledger.limits()


def read_limits(path: Path) -> BudgetLimits:
    """Return the limits that an existing ledger was made with."""
    with _connect(path, "rw") as connection, _transaction(connection, write=False) as ledger:
        return _check_limits(ledger, path)


def is_ledger(path: Path) -> bool:
    """Tell a ledger by its header alone, so that no other database is opened or locked."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            header = file.read(72)
    except OSError:
        return False
    return header.startswith(b"SQLite format 3") and int.from_bytes(header[68:]) == _APPLICATION_ID


class FileLedger:
    """Holds no connection: every operation opens the file, checks it, and is one transaction."""

    def __init__(self, limits: BudgetLimits, path: Path) -> None:
        self._limits = limits
        self._path = path
        with _connect(path, "rwc") as connection, _transaction(connection, write=True) as ledger:
            # Under the lock, and after any rollback of a crash. On a Mac's FAT drive, SQLite puts
            # one byte in a new file, and itself takes that for empty.
            if path.stat().st_size <= 1:
                ledger.create(limits)
            self._check(ledger)

    @contextmanager
    def open(self, *, write: bool = False) -> Iterator[LedgerTransaction]:
        with _connect(self._path, "rw") as connection, _transaction(connection, write) as ledger:
            self._check(ledger)
            yield ledger

    def _check(self, ledger: LedgerTransaction) -> None:
        if (held := _check_limits(ledger, self._path)) != self._limits:
            raise InputError(
                f"The ledger {str(self._path)!r} was made with other limits, which cannot change. "
                f"Open it with privnb.Budget({held.epsilon!r}, {held.delta!r}, path=..., "
                f"accounting={held.accounting!r})."
            )
