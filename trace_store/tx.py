"""An open transaction, with the few moves that the queries are built from."""

import json
from collections.abc import Collection, Generator, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import sqlalchemy
from sqlalchemy import Connection, Delete, Executable, Table, bindparam, text

from trace_store.dialect import Dialect, Lock

Values = dict[str, Any]
Row = sqlalchemy.Row[*tuple[Any, ...]]


@dataclass
class Tx:
    connection: Connection
    dialect: Dialect
    events: list[Values] = field(default_factory=list)
    """To be appended to the log by the commit itself."""

    def lock(self, kind: Lock, names: Iterable[Sequence[str]]) -> None:
        self.dialect.lock(self.connection, kind, names)

    def all(self, statement: Executable, **values: Any) -> Sequence[Row]:
        return self.connection.execute(statement, values).all()

    def stream(self, statement: Executable, at_once: int = 500) -> Generator[Row, None, None]:
        """For more rows than memory holds."""
        with self.connection.execute(statement, execution_options={"yield_per": at_once}) as rows:
            yield from rows

    def run(self, statement: Executable) -> int:
        """Returns the number of rows that it changed."""
        return self.connection.execute(statement).rowcount

    def lookup(
        self,
        table: Table,
        keys: Collection[Sequence[object]],
        by: tuple[str, ...] = (),
        only: tuple[str, ...] = (),
    ) -> Sequence[Row]:
        """The rows with these values in the columns `by`, or else at the start of their key."""
        if not keys:
            return []
        by = by or _key_of(table)[: len(next(iter(keys)))]
        return self.all(_lookup(self.dialect, table, by, only), keys=json.dumps(list(keys)))

    def insert(self, table: Table, rows: Sequence[Values]) -> None:
        if rows:
            self.dialect.insert(self.connection, table, rows, "")

    def upsert(self, table: Table, rows: Sequence[Values]) -> None:
        if rows:
            self.dialect.insert(self.connection, table, rows, on_conflict(table))

    def delete(self, table: Table, keys: Collection[Sequence[object]]) -> None:
        self.each(_delete(table), [dict(zip(_key_of(table), key, strict=True)) for key in keys])

    def each(self, statement: Executable, rows: Sequence[Values]) -> None:
        if rows:
            self.connection.execute(statement, rows)


# Building a statement costs more than running it, so each is built once.


@cache
def _key_of(table: Table) -> tuple[str, ...]:
    return tuple(column.name for column in table.primary_key)


@cache
def _lookup(
    dialect: Dialect, table: Table, by: tuple[str, ...], only: tuple[str, ...]
) -> Executable:
    columns = [table.c[name] for name in only] or list(table.columns)
    names = ", ".join(f"t.{column.name}" for column in columns)
    return text(f"SELECT {names} {dialect.lookup(table, by)}").columns(*columns)


@cache
def on_conflict(table: Table) -> str:
    """To set a column, even to its old value, can rewrite every index that it is in."""
    changing = [c.name for c in table.columns if not (c.primary_key or c.info.get("fixed"))]
    updates = ", ".join(f"{name} = excluded.{name}" for name in changing)
    action = f"UPDATE SET {updates}" if updates else "NOTHING"
    return f" ON CONFLICT ({', '.join(_key_of(table))}) DO {action}"


@cache
def _delete(table: Table) -> Delete:
    return table.delete().where(*(c == bindparam(c.name) for c in table.primary_key))
