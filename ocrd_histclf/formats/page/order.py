"""PAGE's reading order, and the other places that refer to regions by id."""

import math

from ocrd_histclf.domain import Group
from ocrd_histclf.formats.page.schema import PC
from ocrd_histclf.formats.page.tree import child, free_ids
from ocrd_histclf.formats.xml import Element, Ids, add, number, remove

GROUPS = tuple(f"{PC}{kind}Group{suffix}" for kind in ("Ordered", "Unordered") for suffix in ("", "Indexed"))
MEMBERS = (*GROUPS, PC + "RegionRef", PC + "RegionRefIndexed")
INSIDE = "_order"
"""Ends the id of a group that begins with a region and goes on with those inside it.

OCR-D's validator fails on the schema's own way to say that, which is a `regionRef` on the group.
"""


def read_order(page: Element) -> Group | None:
    """In 2009 the order could hold several groups and references side by side."""
    members = [_member(item) for order in page.iterfind(PC + "ReadingOrder") for item in order.iterchildren(*MEMBERS)]
    if len(members) == 1 and isinstance(members[0], Group):
        return members[0]
    return Group(tuple(members), ordered=False) if members else None


def by_index(elements: list[Element]) -> list[Element]:
    """Sorted by `index`. Those that have none come last, in the file's order."""
    if len(elements) < 2:
        return elements
    return sorted(elements, key=lambda item: math.inf if (index := number(item.get("index"))) is None else index)


def extend_order(page: Element, order: Group) -> None:
    """Append the members of `order` to the file's reading order."""
    if order.members:
        parent, ids = child(page, "ReadingOrder"), free_ids(page)
        top = next(parent.iterchildren(*GROUPS), None)
        _add_members(_add_group(parent, order, ids) if top is None else top, order, ids)


def prune_references(page: Element) -> None:
    """Remove references to what is gone, and the groups, layers and relations that this leaves empty."""
    names = free_ids(page).taken
    for reference in page.findall(".//*[@regionRef]"):
        if reference.get("regionRef") not in names:
            if reference.tag in GROUPS:
                del reference.attrib["regionRef"]
            else:
                remove([reference])
    remove(relation for relation in page.iter(PC + "Relation") if len(relation.findall("*[@regionRef]")) < 2)
    for group in reversed(list(page.iter(*GROUPS, PC + "Layer", PC + "Layers", PC + "Relations", PC + "ReadingOrder"))):
        if next(group.iterchildren(*MEMBERS, PC + "Layer", PC + "Relation"), None) is None:
            remove([group])


def _member(element: Element) -> Group | str:
    if element.tag not in GROUPS:
        return element.get("regionRef", "")
    members = tuple(map(_member, by_index(list(element.iterchildren(*MEMBERS)))))
    region = element.get("regionRef")
    if members and isinstance(members[0], str) and element.get("id") == members[0] + INSIDE:
        region, members = members[0], members[1:]
    return Group(members, _is_ordered(element), region, element.get("caption", ""))


def _is_ordered(group: Element) -> bool:
    return group.tag.startswith(PC + "Ordered")


def _add_group(parent: Element, group: Group, ids: Ids, index: int | None = None) -> Element:
    name = ("Ordered" if group.ordered else "Unordered") + ("Group" if index is None else "GroupIndexed")
    own = ids(group.region + INSIDE if group.region else "reading_order")
    return add(parent, name, id=own, index=index, caption=group.caption or None)


def _add_members(element: Element, group: Group, ids: Ids) -> None:
    first = max((int(number(member.get("index")) or 0) + 1 for member in element.iterchildren(*MEMBERS)), default=0)
    for position, member in enumerate(filter(None, (group.region, *group.members)), first):
        index = position if _is_ordered(element) else None
        if isinstance(member, Group):
            _add_members(_add_group(element, member, ids, index), member, ids)
        else:
            add(element, "RegionRef" if index is None else "RegionRefIndexed", index=index, regionRef=member)
