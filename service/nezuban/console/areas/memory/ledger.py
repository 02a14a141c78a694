"""The ledger's pages: candidates to decide on, and confirmed entries to edit or forget."""

from starlette.responses import Response

from nezuban.console import fields
from nezuban.console.visit import Visit
from nezuban_memory.ledger import candidates, confirmed
from nezuban_memory.ledger.entries import Entry, Wording

_FIELDS = ("content", "title", "category", "scope", "exception", "expires")


def _changes(visit: Visit, old: Entry) -> tuple[Wording, str]:
    """What the person changed, and the revision that it applies to.

    A title that was left as it was goes with the content that it named.
    """
    stored = {key: [getattr(old, key)] for key in _FIELDS} | {"title": [old.own_title]}
    names = fields.changed(visit, {key: now for key, now in stored.items() if key in visit.fields})
    changed = {name: visit.text(name) for name in names}
    if "content" in changed and visit.text("title").strip() in {"", old.own_title}:
        fields.check_seen(visit, "title", old.own_title)
        changed["title"] = ""
    # A page's post is checked field by field, so that a conflict can be shown and then settled.
    revision = old.revision if "_was.content" in visit.fields else visit.text("revision")
    return Wording(**changed), revision


def pending(visit: Visit) -> Response:
    found = candidates.list_pending(visit.folder, visit.now)
    return visit.page("memory/pending.html", pending=found)


def _decided(visit: Visit, word: str) -> Response:
    """Only the list is drawn again, so the next candidate comes under the thumb."""
    found = candidates.list_pending(visit.folder, visit.now)
    shown = visit.block("memory/pending.html", "candidates", pending=found)
    return visit.done(visit.t(word), candidates=shown)


def approve(visit: Visit) -> Response:
    number, revision = visit.number("id"), visit.text("revision")
    if category := visit.text("category"):
        settled = Wording(category=category)
        revision = candidates.amend(
            visit.folder, number, settled, visit.now, revision=revision
        ).revision
    candidates.approve(visit.folder, number, visit.now, channel="console", revision=revision)
    return _decided(visit, "memory.was_approved")


def reject(visit: Visit) -> Response:
    candidates.reject(visit.folder, visit.number("id"), visit.now, revision=visit.text("revision"))
    return _decided(visit, "memory.was_rejected")


def amend(visit: Visit) -> Response:
    number = visit.number("id")
    changes, revision = _changes(visit, candidates.get_candidate(visit.folder, number, visit.now))
    candidates.amend(visit.folder, number, changes, visit.now, revision=revision)
    return _decided(visit, "memory.was_amended")


def entries(visit: Visit) -> Response:
    found = confirmed.list_confirmed(visit.folder, visit.now)
    return visit.page("memory/confirmed.html", confirmed=found)


def _changed(visit: Visit, word: str) -> Response:
    found = confirmed.list_confirmed(visit.folder, visit.now)
    shown = visit.block("memory/confirmed.html", "entries", confirmed=found)
    return visit.done(visit.t(word), entries=shown)


def edit(visit: Visit) -> Response:
    folder, number = visit.folder, visit.number("id")
    changes, revision = _changes(visit, confirmed.get_entry(folder, number, visit.now))
    confirmed.edit(folder, number, changes, visit.now, channel="console", revision=revision)
    return _changed(visit, "memory.was_edited")


def forget(visit: Visit) -> Response:
    confirmed.forget(visit.folder, visit.number("id"), visit.now, revision=visit.text("revision"))
    return _changed(visit, "memory.was_forgotten")
