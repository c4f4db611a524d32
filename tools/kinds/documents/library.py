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
from tools.searching import Vocabulary, listed, searchable, with_whole_words
from tools.worker import Result, Work, expect_work

_CREATE = """
CREATE VIRTUAL TABLE passages USING fts5(title, body, tokenize = "porter unicode61 categories 'L* N* M*'")
"""
_SEARCH = """
SELECT rowid FROM passages WHERE passages MATCH ? AND rowid BETWEEN ? AND ? ORDER BY bm25(passages, 2, 1), rowid LIMIT ?
"""
_MOST_NAMED = 25  # files, and headings, in the note of a miss
_MORE_FOR_CODES = 200  # passages, among which the exact ones are sought
_FILE_BYTES = 1000  # checking one file for changes is counted as parsing this much
_SLOW_BYTES = 1_000_000  # and a file that is not plain text as this much more, since even a small one can be slow


@dataclass
class _Entry:
    version: Version | None
    rows: range
    text: str = ""
    problem: str = ""


class Library:
    def __init__(self, folder: Path, skip: tuple[str, ...] = ()) -> None:
        self._folder, self._skip = folder, skip
        self._entries: dict[str, _Entry] = {}
        self._passages: dict[int, tuple[str, files.Passage]] = {}
        self._next_row = 0
        self._vocabulary = Vocabulary()  # it keeps the words of removed files, which then match no passage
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
            rows = self._rows(file)
            found: dict[int, None] = {}
            codes = words.stemmed_codes(query)
            for match in words.matching(query, self._vocabulary):
                if len(found) < most:
                    found |= dict.fromkeys(self._best(match, rows, most + _MORE_FOR_CODES * bool(codes)))
            results = [_result(*self._passages[row]) for row in found]
        if codes:
            exact = [one for one in results if words.has_any(" ".join(map(str, one.values())), codes)]
            is_only_codes = len(codes) == len(query.split())
            results = exact if is_only_codes else [*exact, *(one for one in results if one not in exact)]
        return results[:most]

    def miss(self, query: str, file: str) -> str:
        """What the documents do have, as facts."""
        with self._lock:
            rows = self._rows(file)
            close = [word for token in words.tokens(query)[:3] for word in self._vocabulary.close_to(token)]
            similar = [word for word in close if self._best(words.quoted(searchable(word)), rows, 1)]
            names = [self._find(file)] if file else sorted(name for name, one in self._entries.items() if one.rows)
            sections = (
                self._passages[row][1].section for name in names[:_MOST_NAMED] for row in self._entries[name].rows
            )
            headings = [section.rpartition(" > ")[2] for section in dict.fromkeys(sections) if section]
        return (
            "No passage has these words. "
            + listed("Similar words that passages have", similar)
            + _some("files", names)
            + _some("headings", headings)
        ).strip()

    def _rows(self, file: str) -> range:
        return self._entries[self._find(file)].rows if file else range(self._next_row)

    def _best(self, match: str, rows: range, most: int) -> list[int]:
        return [row for (row,) in self._index.execute(_SEARCH, (match, rows.start, rows.stop - 1, most))]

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
            for name, path, status in files.scan(str(self._folder), self._skip):
                present[name] = (path, status)
                work += status.st_size + (_FILE_BYTES if name.lower().endswith(files.PLAIN) else _SLOW_BYTES)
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
            if rows:
                text = "\n\n".join(passage.text for passage in document.passages)
                self._vocabulary.add(f"{with_whole_words(text)} {stem.replace('_', ' ')}")

    def _remove(self, name: str) -> None:
        if entry := self._entries.pop(name, None):
            self._index.execute(
                "DELETE FROM passages WHERE rowid >= ? AND rowid < ?", (entry.rows.start, entry.rows.stop)
            )
            for row in entry.rows:
                del self._passages[row]


def _some(what: str, items: list[str]) -> str:
    return listed(f"Some of the {what}" if items[_MOST_NAMED:] else what.capitalize(), items[:_MOST_NAMED])


def _result(name: str, passage: files.Passage) -> dict[str, Any]:
    source = {"file": name, "section": passage.section, "page": passage.page}
    return {key: value for key, value in source.items() if value} | {"text": passage.text}
