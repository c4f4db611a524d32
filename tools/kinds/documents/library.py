"""A folder's index, in memory. A name from the model is only ever looked up in it, and never becomes a path."""

import os
import sqlite3
import threading
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tools.errors import Refused
from tools.kinds.documents import files, words
from tools.kinds.freshness import Version, version_of
from tools.worker import Result, Work, expect_work

_CREATE = """
CREATE VIRTUAL TABLE passages USING fts5(title, body, tokenize = "porter unicode61 categories 'L* N* M*'")
"""
_SEARCH = """
SELECT rowid FROM passages WHERE passages MATCH ? AND rowid BETWEEN ? AND ? ORDER BY bm25(passages, 2, 1), rowid LIMIT ?
"""
_FILE_BYTES = 1000  # checking one file for changes is counted as parsing this much
_PDF_BYTES = 1_000_000  # and a PDF as this much more, since even a small one can be slow


@dataclass
class _Entry:
    version: Version | None
    rows: range
    text: str = ""
    problem: str = ""


class Library:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._entries: dict[str, _Entry] = {}
        self._passages: dict[int, tuple[str, files.Passage]] = {}
        self._next_row = 0
        self._lock = threading.Lock()
        self._is_loaded = False  # a worker's new process starts without its files
        self._index = sqlite3.connect(":memory:", check_same_thread=False, isolation_level=None)
        self._index.execute(_CREATE)

    def look(self, stop: threading.Event, work: "Work[Library, Result]") -> Result:
        if not self._is_loaded:
            raise Refused("The documents are being loaded again. Try again in a moment.")
        return work(self, stop)

    def names(self) -> list[str]:
        with self._lock:
            return sorted(self._entries)

    def problems(self) -> list[str]:
        with self._lock:
            return [f"{name}: {entry.problem}" for name, entry in sorted(self._entries.items()) if entry.problem]

    def text(self, file: str) -> tuple[str, str]:
        """The file's name and its text."""
        with self._lock:
            name = self._find(file)
            return name, self._entries[name].text

    def search(self, query: str, file: str, most: int) -> list[dict[str, Any]]:
        with self._lock:
            rows = self._entries[self._find(file)].rows if file else range(self._next_row)
            match = words.matching(query)
            found = self._index.execute(_SEARCH, (match, rows.start, rows.stop - 1, most)).fetchall() if match else []
            return [_result(*self._passages[row]) for (row,) in found]

    def _find(self, file: str) -> str:
        wanted = unicodedata.normalize("NFC", file).removeprefix("./")
        folded = wanted.casefold()
        alike = [name for name in self._entries if folded in (name.casefold(), Path(name).name.casefold())]
        if wanted not in self._entries and len(alike) != 1:
            raise Refused("There is no such document. Search with query, and use a file name from the results.")
        name = wanted if wanted in self._entries else alike[0]
        if problem := self._entries[name].problem:
            raise Refused(f"That document cannot be read. {problem}")
        return name

    def refresh(self, _stop: threading.Event) -> list[str]:
        """Returns why each file that it has just tried is left out."""
        present, work = {}, 0
        try:
            for name, path, status in files.scan(str(self._folder)):
                present[name] = (path, status)
                work += status.st_size + (_PDF_BYTES if name.lower().endswith(".pdf") else _FILE_BYTES)
                expect_work(work)
        except OSError as error:
            raise Refused("The folder of documents cannot be opened.", str(error)) from None
        for name in self._entries.keys() - present.keys():
            with self._lock:
                self._remove(name)
        problems = []
        for name, (path, status) in sorted(present.items()):
            entry = self._entries.get(name)
            if not (entry and entry.version and entry.version == version_of(status)):
                self._add(name, path, status)
                if problem := self._entries[name].problem:
                    problems.append(f"The document {name} is left out. {problem}")
        self._is_loaded = True
        return problems

    def _add(self, name: str, path: Path, status: os.stat_result) -> None:
        version = version_of(status)
        try:
            document, problem = files.read(path, status), ""
        except Refused as refusal:
            document, problem = files.Document("", []), refusal.message
        rows = range(self._next_row, self._next_row + len(document.passages))
        stem = name.rpartition(".")[0]
        records = [
            (row, words.indexed(f"{stem} {passage.section}"), words.indexed(passage.text))
            for row, passage in zip(rows, document.passages, strict=True)
        ]
        with self._lock:
            self._remove(name)
            self._index.execute("BEGIN")
            self._index.executemany("INSERT INTO passages (rowid, title, body) VALUES (?, ?, ?)", records)
            self._index.execute("COMMIT")
            self._passages |= {row: (name, passage) for row, passage in zip(rows, document.passages, strict=True)}
            self._entries[name] = _Entry(version, rows, document.text, problem)
            self._next_row = rows.stop

    def _remove(self, name: str) -> None:
        if entry := self._entries.pop(name, None):
            self._index.execute(
                "DELETE FROM passages WHERE rowid >= ? AND rowid < ?", (entry.rows.start, entry.rows.stop)
            )
            for row in entry.rows:
                del self._passages[row]


def _result(name: str, passage: files.Passage) -> dict[str, Any]:
    source = {"file": name, "section": passage.section, "page": passage.page}
    return {key: value for key, value in source.items() if value} | {"text": passage.text}
