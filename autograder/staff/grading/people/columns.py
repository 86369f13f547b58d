"""The columns that say who a row is about, under the headings that people and platforms give them."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from autograder.staff.grading.spreadsheets import heading, unescaped
from autograder.staff.grading.text import clean_name

ROLES = {
    "student": r"student",
    "name": r"((student|full|real|display|preferred|sortable) ?)?name",
    "first": r"(first|given|fore)( ?names?)?",
    "last": r"last|(last|family|sur) ?name",
    "id": r"((student|sis user|university) ?)?(id|#)|sid|orgdefinedid|(student|id|matriculation) (number|no\.?)",
    "email": r"((student|university|school|personal|other) )?e-?mail( ?address)?( ?\d)?",
    "login": (
        r"(sis login|integration|canvas( user)?|user|login|net|github|campus) ?id|uid|login|identifier"
        r"|(github )?user ?name|github|alias|folder"
    ),
    "section": r"sections?|groups|tutorial|lab",
    "group": r"(group|team)( name)?",
    "role": r"roles?",
}
IDENTITY = ("student", "name", "last", "id", "email", "login")
NOTHING = ("-", "n/a", "#n/a", "null")
NO_GROUP = re.compile(
    r"none|no( (group|team|partner))?|na|solo|alone|individual|unassigned|tb[ad]|\W+", re.IGNORECASE
)


def role_of(title: str, own: Mapping[str, str] | None = None) -> str | None:
    """`own` has further headings by role, such as those of a Moodle in another language."""
    title = heading(title)
    named = (role for role, other in (own or {}).items() if heading(other) == title)
    return next(named, None) or next(
        (role for role, known in ROLES.items() if re.fullmatch(known, title)), None
    )


def names_someone(titles: Sequence[str], own: Mapping[str, str] | None = None) -> bool:
    return any(role_of(title, own) in IDENTITY for title in titles)


def identifying(who: Mapping[str, Sequence[str]]) -> list[str]:
    """The words in a row's `cells_by_role` that say whose it is, the surest first."""
    return [word for role in ("id", "email", "login", "student", "name") for word in who[role]]


def first(cells: Sequence[str]) -> str:
    return cells[0] if cells else ""


def platform_number(cell: str) -> str:
    """Of Canvas's `5012`, which pandas saves as `5012.0`, or of Moodle's `Participant 5012`."""
    return "".join(re.findall(r"(\d+)(?:[.,]0+)?", cell)[-1:])


def cells_by_role(roles: Sequence[str | None], cells: Sequence[str]) -> dict[str, list[str]]:
    """A row's filled cells. A first and a last name are joined under `name`."""
    found: dict[str, list[str]] = defaultdict(list)
    for role, cell in zip(roles, cells, strict=True):
        if role and (text := " ".join(clean_name(unescaped(cell)).split())) and text.lower() not in NOTHING:
            found[role].append(text.lstrip("#") if role in ("id", "login") else text)
    found["group"] = [name for name in found["group"] if not NO_GROUP.fullmatch(name)]
    if whole := " ".join(found["first"][:1] + found["last"][:1]):
        found["name"].append(whole)
    return found
