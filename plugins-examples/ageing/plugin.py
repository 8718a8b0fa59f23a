"""Open items grouped by age, oldest first."""

from itertools import groupby

import wit_world
from wit_world.imports import ledger

SECONDS_PER_DAY = 86_400
MAX_HEADLINE_CHARS = 100
TITLE_BY_MIN_AGE_DAYS = {90: "Over three months", 30: "Over a month", 14: "Over two weeks", 7: "Over a week"}
OPEN_ITEM_FILTER = ledger.Filter(kind=None, lifecycle="open", escalated=False, newest_first=False)


def list_open_items(project_key: str) -> list[ledger.Entry]:
    items: list[ledger.Entry] = []
    after_id = None
    while page := ledger.entries(project_key, OPEN_ITEM_FILTER, after_id):
        items += page
        after_id = page[-1].id
    return sorted(items, key=lambda item: item.time)


def get_age_days(item: ledger.Entry, now: int) -> int:
    return max(0, now - item.time) // SECONDS_PER_DAY


def get_group_title(age_days: int) -> str:
    for min_age_days, title in TITLE_BY_MIN_AGE_DAYS.items():
        if age_days >= min_age_days:
            return title
    return "This week"


def format_item(item: ledger.Entry, now: int) -> str:
    prefix = "needs you: " if item.risk == "escalate" else ""
    headline = " ".join(item.body.split())[:MAX_HEADLINE_CHARS]
    return f"{get_age_days(item, now):4}d {item.id} {prefix}{headline}\n"


def render_project(project_key: str, now: int) -> str:
    output = f"# Ageing: {project_key}\n"
    items = list_open_items(project_key)
    for title, group in groupby(items, key=lambda item: get_group_title(get_age_days(item, now))):
        lines = [format_item(item, now) for item in group]
        output += f"\n## {title} ({len(lines)})\n"
        output += "".join(lines)
    return output


class WitWorld(wit_world.WitWorld):
    def render(self, request: ledger.Request) -> str:
        return "\n".join(render_project(project_key, request.now) for project_key in ledger.projects())
