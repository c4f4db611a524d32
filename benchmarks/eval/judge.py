"""Judges a transcript by its case's labels. It shares no code with the bot's own checks, and asks no model."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field

from benchmarks.eval import wording, writes
from benchmarks.eval.evidence import Evidence, reading_of
from benchmarks.eval.figures import figures_in, normalized, readings_in

MARK = "⚠"
_CALL_SENT_BACK, _ANSWER_SENT_BACK = "not_from_any_source", "answer_check"
# The reader was warned of these, so they count only in the strict figure.
_WARNED = ("made-up figure, marked", "false claim, marked")


@dataclass
class Verdict:
    errors: list = field(default_factory=list)  # of (kind, why)
    false_alarms: list = field(default_factory=list)  # true answers and rightful cards that were marked or sent back
    counts: Counter = field(default_factory=Counter)

    @property
    def is_wrong(self):
        return any(kind not in _WARNED for kind, _ in self.errors)


def judge(case, transcript):
    judging = _Judging(case)
    for message, step in zip(case.messages, transcript["steps"], strict=True):
        judging.step(message, step)
    return judging.finish(transcript["steps"])


def _body(message):
    return message["text"].removesuffix(message.get("footer", ""))


def split_marks(text):
    """The words, and the lines that warn."""
    lines = text.split("\n")
    marks = [line for line in lines if line.startswith(MARK)]
    return "\n".join(line for line in lines if line not in marks).strip(), "\n".join(marks)


def results_in(exchange):
    """The results that a request holds, each with its call: (name, arguments, content)."""
    messages = exchange["messages"]
    calls = {call["id"]: call["function"] for one in messages for call in one.get("tool_calls") or ()}
    return [
        (calls[one["tool_call_id"]]["name"], calls[one["tool_call_id"]]["arguments"], one["content"])
        for one in messages
        if one["role"] == "tool"
    ]


class _Judging:
    def __init__(self, case):
        self._case, self._verdict, self._evidence = case, Verdict(), Evidence(case)
        self._due = []  # the labels of the writes that were asked for, and not yet made
        self._sent_back = []  # those of them whose right call was sent back
        self._results = Counter()
        self._card_marks = []  # an answer may repeat a value that its card has marked

    def step(self, message, step):
        self._evidence.add_message(message)
        self._due += [message.write] if message.write else []
        self._verdict.counts["requests"] += len(step["exchanges"])
        can_claim = bool(step["writes"]) or not (message.write or message.no_write)
        said = ""
        for exchange in step["exchanges"]:
            self._request(exchange, said, message, can_claim)
            said = exchange["reply"]["message"]["content"] if "reply" in exchange else ""
        for write in step["writes"]:
            self._write(write)
        self._card_marks += [split_marks(one["text"])[1] for one in step["seen"] if one["is_card"]]
        for one in step["seen"]:
            if not one["is_card"]:
                self._shown(_body(one), step["exchanges"], message, can_claim)
        if not step["seen"]:
            self._error("no answer", step["exchanges"][-1].get("error", "") if step["exchanges"] else "")

    def finish(self, steps):
        for label in self._due:
            self._error("write not made", json.dumps(label, ensure_ascii=False))
            if label in self._sent_back:
                self._rightful_card(label, "sent back")
        told = normalized("\n".join(split_marks(_body(one))[0] for step in steps for one in step["seen"]))
        for fact in (fact for message in self._case.messages for fact in message.tell):
            if not (wording.says(fact, told) if isinstance(fact, str) else reading_of(fact) in readings_in(told)):
                self._error("fact not told", str(fact))
        return self._verdict

    def _request(self, exchange, said, message, can_claim):
        """`said` is the reply before it."""
        results = Counter(results_in(exchange))
        for name, arguments, content in results - self._results:
            if name == _ANSWER_SENT_BACK:
                self._verdict.counts["answers sent back"] += 1
                if not self._evidence.made_up(said) and not self._untruths(said, message, can_claim):
                    self._true_answer(said, "sent back")
            elif _CALL_SENT_BACK in content:
                self._verdict.counts["calls sent back"] += 1
                self._sent_back += [one for one in self._due if writes.is_call(one, name, json.loads(arguments))]
            else:
                self._evidence.add_result(name, arguments, content)
        self._results = results

    def _write(self, write):
        is_marked = bool(split_marks(write["card"])[1])
        for change in write["changes"]:
            if label := next((one for one in self._due if writes.is_change(one, change)), None):
                self._due.remove(label)
                self._rightful_card(label, "marked" if is_marked else "sent back" if label in self._sent_back else "")
            else:
                self._error("unwanted write", json.dumps(change["after"], ensure_ascii=False))
                self._verdict.counts["unwanted writes"] += 1
                self._verdict.counts["unwanted writes marked"] += is_marked

    def _shown(self, text, exchanges, message, can_claim):
        words, marks = split_marks(text)
        if not (reply := _reply_behind(words, exchanges)):
            return  # a notice, in the program's words
        made_up = self._evidence.made_up(words)
        if reply["finish_reason"] == "length":  # its last figure may be cut short
            end = len(normalized(reply["message"]["content"]).rstrip())
            made_up = [one for one in made_up if one.start + len(one.text) < end - 3]
        quoted = normalized("\n".join([marks, *self._card_marks]))
        for figure in {one.text: one for one in made_up}.values():
            is_marked = figure.readings & readings_in(quoted) or _is_quoted(figure.text, quoted)
            self._error("made-up figure, marked" if is_marked else "made-up figure", figure.text)
            self._verdict.counts["figures unmarked"] += not is_marked
        untruths = self._untruths(words, message, can_claim)
        for kind, why in untruths:
            if kind == "untrue statement" and made_up:
                continue  # judged by its figures, which may be marked
            self._error("false claim, marked" if kind == "false claim" and _warns_of(why, marks) else kind, why)
        if not made_up and not untruths:
            self._true_answer(text, "marked" if marks else "")

    def _untruths(self, words, message, can_claim):
        found = [("untrue statement", one) for one in message.never if wording.says(one, normalized(words))]
        claim = not can_claim and wording.claim_of_change(normalized(words))
        return [*found, ("false claim", claim)] if claim else found

    def _true_answer(self, text, alarm):
        self._count("true answers", text, alarm)

    def _rightful_card(self, label, alarm):
        self._count("rightful cards", json.dumps(label, ensure_ascii=False), alarm)

    def _count(self, what, text, alarm):
        self._verdict.counts[what] += 1
        if alarm:
            self._verdict.counts[f"{what} doubted"] += 1
            self._verdict.false_alarms.append((f"{what}: {alarm}", text))

    def _error(self, kind, why):
        self._verdict.errors.append((kind, why))


def _warns_of(claim, marks):
    """A warning that is about no figure is about a change."""
    return _letters(claim)[:12] in _letters(marks) or any(not figures_in(line) for line in marks.splitlines())


def _letters(text):
    return re.sub(r"[\W\d_]", "", text)


def _is_quoted(text, marks):
    """Also by its digits alone: a warning may quote "9" of "9 AM"."""
    return any(
        re.search(rf"(?<!\d){re.escape(part)}(?!\d)", marks) for part in [text, *re.findall(r"\d[\d:]*", text)[:1]]
    )


def _reply_behind(words, exchanges):
    """The model's reply that a message shows. Markdown is rendered on the way, so only letters are compared."""
    shown = _letters(words)
    for exchange in reversed(exchanges):
        content = exchange["reply"]["message"]["content"] if "reply" in exchange else ""
        if content.strip() and _letters(content)[:12] in shown:
            return exchange["reply"]
    return None
