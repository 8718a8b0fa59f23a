"""A director view. wit/projection.wit documents the functions that it can call."""

from collections.abc import Iterator

import wit_world
from wit_world.imports import ledger


def iter_entries(project_key: str, lifecycle: str) -> Iterator[ledger.Entry]:
    """Iterate over the entries that have `lifecycle`, fetching one page at a time."""
    entry_filter = ledger.Filter(kind=None, lifecycle=lifecycle, escalated=False, newest_first=False)
    after_id = None
    while page := ledger.entries(project_key, entry_filter, after_id):
        yield from page
        after_id = page[-1].id


class WitWorld(wit_world.WitWorld):
    def render(self, request: ledger.Request) -> str:
        lines = []
        for project_key in ledger.projects():
            lines.append(f"# Open items in {project_key}\n")
            for item in iter_entries(project_key, "open"):
                body = " ".join(item.body.splitlines())
                lines.append(f"- {item.id} {body}\n")
        return "".join(lines)
