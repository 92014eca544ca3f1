"""What the labelling page is told and may ask for, over one session or over the audits of a study."""

from collections.abc import Sequence
from typing import Any

import msgspec

from clinrex.curation.audit.findings import Findings, methods
from clinrex.curation.audit.session import Audit
from clinrex.curation.items import Answer, Item, Links, answer_of
from clinrex.curation.labelling.active_learning import Labelling
from clinrex.curation.session import Offer, Session
from clinrex.data.labels_file import NONE_OF_THESE, Entry
from clinrex.errors import InputError
from clinrex.text.keywords import hits
from clinrex.text.records import Example, Span
from clinrex.text.tokens import fold, tokenise

_MOST_LISTED = 200
_EXCERPT = 45
"""Characters either side of what a line of the list of answers is about."""
_MOST_AROUND = 50_000
"""Characters of the rest of a note that are shown on either side."""

Json = dict[str, Any]


class Sent(msgspec.Struct):
    """An answer, or None for a skip. `replaces` says that the page showed the item's saved answer."""

    item: str
    answer: tuple[Span, ...] | str | None
    links: Links = ()
    replaces: bool = False


class Conflict(Exception):
    """The item was answered otherwise since the page showed it."""


class Desk:
    """It keeps no cursor: each request names its item, so that two tabs cannot move each other."""

    def __init__(self, sessions: Sequence[Session]) -> None:
        self.sessions = sessions
        self.lock = sessions[0].lock

    def state(self, key: str | None = None) -> Json:
        """An item to show: the one with this key, or else the next."""
        waiting = next((each for each in self.sessions if each.offer), None)
        session = waiting or self.sessions[-1]
        offer = session.offer
        if key:
            session, offer = self._opened(key)
        history = [entry for _, entry in self._history()]
        keys = [entry.item for entry in history]
        at = keys.index(key) if key in keys else len(keys)
        skipped = [entry.item for entry in history[at + 1 :] + history[:at] if not entry.examples]
        return {
            "title": self._title(session, offer),
            "kind": session.task.kind,
            "labels": session.task.labels,
            "variable": session.model.name if isinstance(session, Audit) else None,
            "none": NONE_OF_THESE if NONE_OF_THESE in session.choices else None,
            "file": ", ".join(each.file.path.name for each in ([session] if offer else self.sessions)),
            "number": at + 1 if at < len(keys) else None,
            "previous": keys[at - 1] if at else None,
            "following": keys[at + 1] if at + 1 < len(keys) else None,
            "next_skipped": skipped[0] if skipped else None,
            "finished": waiting is None,
            "progress": self.progress(),
            "offer": offer and _offer(session, offer),
            "conclusion": None if offer else self._conclusion(),
        }

    def progress(self) -> Json:
        session = self.sessions[0]
        counts = {
            "answered": sum(each.answered for each in self.sessions),
            "skipped": sum(not entry.examples for _, entry in self._history()),
            "left": sum(each.left() for each in self.sessions),
        }
        if not isinstance(session, Labelling):
            return counts
        outlook = session.outlook()._asdict()
        return counts | {"outlook": outlook, "card": session.plan.card, "learning": session.learning}

    def save(self, sent: Sent) -> None:
        """To send the same answer again, as after a lost reply, changes nothing."""
        session, offer = self._opened(sent.item)
        if offer.saved and offer.holds(sent.answer, sent.links) and not session.unasked(offer.saved):
            return
        if offer.saved and not sent.replaces:
            raise Conflict
        session.answer(sent.answer, sent.links, sent.item)

    def pass_over(self, key: str) -> None:
        self._opened(key)[0].pass_over(key)

    def answers(self, search: str, only_skipped: bool) -> Json:
        """The entries that have every word of the search in their text, answer or ids, latest first."""
        words, found = fold(search).split(), []
        for number, (session, entry) in enumerate(self._history(), 1):
            if only_skipped and entry.examples:
                continue
            own = entry.examples[0] if entry.examples else _bare(session.find(entry.item))
            said = _said(own.text, answer_of(own) if entry.examples else None)
            labels = [span.label for span in own.spans]
            searched = fold(" ".join([own.text, said, *labels, str(own.id), str(own.group)])) if words else ""
            if all(word in searched for word in words):
                found.append((number, session, entry, own, said))
        rows = [
            {
                "key": entry.item,
                "number": number,
                "said": said,
                "skipped": not entry.examples,
                "excerpt": _excerpt(own.text, own.spans or hits(own.text, session.task.keywords)),
            }
            for number, session, entry, own, said in found[: -_MOST_LISTED - 1 : -1]
        ]
        return {"rows": rows, "found": len(found)}

    def note(self, key: str) -> Json:
        """The rest of an item's note. `between` is the stretch from a class's first window to its last."""
        session, (item, *_) = self._opened(key)
        if not item.windows:
            raise InputError("this note is not among those that clinrex was started with.")
        first, last = item.windows[0][0], item.windows[-1][1]
        start, end = max(first - _MOST_AROUND, 0), last + _MOST_AROUND
        joined = len(item.windows) > 1 and last - first <= 2 * _MOST_AROUND
        return {
            "before": "[…]" * (start > 0) + item.whole[start:first],
            "between": _shown(item.whole[first:last], session) if joined else None,
            "after": item.whole[last:end] + "[…]" * (end < len(item.whole)),
        }

    def _history(self) -> list[tuple[Session, Entry]]:
        return [(session, entry) for session in self.sessions for entry in session.history()]

    def _opened(self, key: str) -> tuple[Session, Offer]:
        for session in self.sessions:
            if offer := session.opened(key):
                return session, offer
        raise InputError("that item is not open. Reload this page.")

    def _title(self, session: Session, offer: Offer | None) -> str:
        if not isinstance(session, Audit):
            return f"Labelling {', '.join(session.task.labels)}"
        if len(self.sessions) == 1:
            return f"Audit of {session.model.name}"
        if offer is None:
            return f"Audit of {len(self.sessions)} variables"
        number = self.sessions.index(session) + 1
        return f"Audit of {session.model.name}: variable {number} of {len(self.sessions)}"

    def _conclusion(self) -> Json | None:
        findings = [Findings.of(each) for each in self.sessions if isinstance(each, Audit)]
        variables = [
            {
                "name": each.name,
                "unit": each.unit,
                "strata": each.strata,
                "figures": [(name, found.precision, found.recall) for name, found in each.rows().items()],
                "remarks": each.remarks(),
            }
            for each in findings
        ]
        return {"variables": variables, "methods": methods(findings)} if findings else None


def _offer(session: Session, offer: Offer) -> Json:
    item, saved = offer.item, offer.saved
    return {
        "key": item.key,
        "note": item.note,
        "group": item.group,
        **_shown(item.text, session),
        "cut": _cut(item),
        "above": (offer.examples[0].above or "").strip(),
        "blind": offer.blind,
        "filled": offer.filled,
        "links": offer.links,
        "saved": saved and ("answer" if saved.examples else "skip"),
        "unasked": session.unasked(saved) if saved else [],
        "alike": offer.alike,
        "copies": [_shown(copy.text, session) for copy in offer.examples[1:]],
    }


def _shown(text: str, session: Session) -> Json:
    tokens = [(token.start, token.end) for token in tokenise(text)]
    return {"text": text, "tokens": tokens, "hits": hits(text, session.task.keywords)}


def _cut(item: Item) -> Json | None:
    """Where the note has more words than the item. None if the note is not at hand."""
    if not item.windows:
        return None
    before, after = item.whole[: item.windows[0][0]], item.whole[item.windows[-1][1] :]
    return {"before": bool(before.strip()), "between": len(item.windows) > 1, "after": bool(after.strip())}


def _bare(item: Item | None) -> Example:
    return Example(item.text, id=item.note, group=item.group) if item else Example("")


def _said(text: str, answer: Answer | None) -> str:
    if answer is None or isinstance(answer, str):
        return answer or "Skipped"
    return ", ".join(text[span.start : span.end] for span in answer) or "No value"


def _excerpt(text: str, places: Sequence[tuple[Any, ...]]) -> str:
    start, end = places[0][:2] if places else (0, _EXCERPT)
    start, end = max(start - _EXCERPT, 0), end + _EXCERPT
    words = text[start:end].split()
    cut_before, cut_after = start > 0, end < len(text)
    whole_words = words[cut_before : len(words) - cut_after] or words
    return "… " * cut_before + " ".join(whole_words) + " …" * cut_after
