"""PAGE's reading order, and the other places that refer to regions by id."""

import math
from collections.abc import Iterator, Sequence

from ocrd_histclf.formats.page.schema import PC, REGIONS
from ocrd_histclf.formats.page.tree import child, free_ids
from ocrd_histclf.formats.xml import Element, add, number, remove

GROUPS = tuple(f"{PC}{kind}Group{suffix}" for kind in ("Ordered", "Unordered") for suffix in ("", "Indexed"))
MEMBERS = (*GROUPS, PC + "RegionRef", PC + "RegionRefIndexed")


def ordered_regions(page: Element) -> list[Element]:
    """All regions, nested ones too. One that the order omits follows its parent or, having none, comes last."""
    ranks: dict[str, float] = {}
    for name in _references(page.findall(PC + "ReadingOrder")):
        ranks.setdefault(name, len(ranks))

    def ranked(parent: Element, inherited: float) -> Iterator[tuple[float, Element]]:
        for region in sorted(parent.iterchildren(*REGIONS), key=_cell):
            inner = (ranks[name] for nested in region.iter(*REGIONS) if (name := nested.get("id")) in ranks)
            rank = ranks.get(region.get("id"), min(inner, default=inherited))
            yield rank, region
            yield from ranked(region, rank)

    return [region for _, region in sorted(ranked(page, math.inf), key=lambda pair: pair[0])]


def by_index(elements: list[Element]) -> list[Element]:
    """Sorted by `index`. Those that have none come last, in the file's order."""
    if len(elements) < 2:
        return elements
    return sorted(elements, key=lambda item: math.inf if (index := number(item.get("index"))) is None else index)


def extend_order(page: Element, names: Sequence[str]) -> None:
    """Append regions to the reading order."""
    if not names:
        return
    order = child(page, "ReadingOrder")
    group = next(order.iterchildren(*GROUPS), None)
    group = add(order, "OrderedGroup", id=free_ids(page)("reading_order")) if group is None else group
    first = max((int(number(member.get("index")) or 0) + 1 for member in group.iterchildren(*MEMBERS)), default=0)
    for index, name in enumerate(names, first):
        if group.tag == PC + "OrderedGroup":
            add(group, "RegionRefIndexed", index=index, regionRef=name)
        else:
            add(group, "RegionRef", regionRef=name)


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


def _references(members: list[Element]) -> Iterator[str]:
    for member in by_index(members):
        if name := member.get("regionRef"):
            yield name
        yield from _references(list(member.iterchildren(*MEMBERS)))


def _cell(region: Element) -> tuple[float, ...]:
    """Table cells go row by row."""
    role = region.find(f"{PC}Roles/{PC}TableCellRole")
    return () if role is None else tuple(number(role.get(name)) or 0 for name in ("rowIndex", "columnIndex"))
