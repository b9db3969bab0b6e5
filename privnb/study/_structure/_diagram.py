"""A study's tables and links, as a small picture and as a tree of text."""

from typing import TYPE_CHECKING

from privnb._reporting._charts import INK, NEUTRAL, PROTECTED, Chart, short_labels
from privnb._reporting._notices import count_of
from privnb.study._structure._schema import Schema

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WIDTH, _HEIGHT = 1.95, 0.62  # of a table's place, in inches
_LONGEST_NAME = 18


def _arrows(schema: Schema) -> list[tuple[str, str]]:
    pairs = ((link.table, link.to_table) for link in schema.links)
    return list(dict.fromkeys(pair for pair in pairs if pair[0] != pair[1]))


def _layers(schema: Schema) -> list[list[str]]:
    """The people first, then each table after those that it points to, and lists last."""
    about = [name for name, people in schema.people.items() if people is not None]
    depths = {name: int(name != schema.person_table) for name in about}
    for _ in about:
        for table, target in _arrows(schema):
            if table in depths and target in depths and table != schema.person_table:
                depths[table] = min(max(depths[table], depths[target] + 1), 4)
    layers = [[name for name in about if depths[name] == depth] for depth in range(5)]
    return list(filter(None, [*layers, [name for name in schema.tables if name not in depths]]))


def _draw(schema: Schema, ax: "Axes") -> None:
    layers = _layers(schema)
    labels = dict(zip(schema.tables, short_labels(schema.tables, _LONGEST_NAME), strict=True))
    tallest = max(map(len, layers))
    boxes = {}
    for across, layer in enumerate(layers):
        for down, name in enumerate(layer):
            of_people = schema.people[name] is not None
            boxes[name] = ax.text(
                across,
                (tallest - len(layer)) / 2 + down,
                f"{labels[name]}\n{count_of(len(schema.tables[name]), 'row')}",
                ha="center",
                va="center",
                weight="bold" if name == schema.person_table else "normal",
                bbox={
                    "boxstyle": "round,pad=0.4",
                    "facecolor": "none",
                    "edgecolor": PROTECTED if of_people else NEUTRAL,
                    "linestyle": "-" if of_people else "--",
                },
            )
    for table, target in _arrows(schema):
        (x, y), (to_x, to_y) = (boxes[name].get_position() for name in (table, target))
        # An arrow that passes a layer, or stays in one, bends round the tables there.
        bend = 0 if abs(x - to_x) == 1 else 0.22 if (y > to_y) == (x > to_x) else -0.22
        style = {
            "arrowstyle": "-|>",
            "color": INK,
            "lw": 0.8,
            "connectionstyle": f"arc3,rad={-bend}",
        }
        ends = {"patchA": boxes[table].get_bbox_patch(), "patchB": boxes[target].get_bbox_patch()}
        ax.annotate("", (to_x, to_y), (x, y), arrowprops=style | ends)
    ax.set(xlim=(-0.5, len(layers) - 0.5), ylim=(tallest - 0.3, -0.7))
    ax.set_axis_off()
    dashed = any(people is None for people in schema.people.values())
    ax.text(-0.5, tallest - 0.3, "A dashed table is about no person." * dashed, size=8)


def diagram(schema: Schema) -> Chart:
    """Arrows run from a link to its key. A dashed table is about no person."""
    layers = _layers(schema)
    said = "; ".join(f"{table} points to {target}" for table, target in _arrows(schema))
    return Chart(
        lambda ax: _draw(schema, ax),
        alt=f"Diagram of the tables: {said or 'none points to another'}",
        size=(_WIDTH * len(layers), _HEIGHT * max(map(len, layers)) + 0.4),
    )


def outline(schema: Schema) -> dict[str, str]:
    """A line for each table: its size, and where it points."""
    lines = {}
    for name in (name for layer in _layers(schema) for name in layer):
        about = "the people" if name == schema.person_table else ""
        parts = [
            count_of(len(schema.tables[name]), "row"),
            "about no person" if schema.people[name] is None else about,
            *(f"{link.column} -> {link.to_table}" for link in schema.links if link.table == name),
        ]
        lines[name] = ", ".join(filter(None, parts))
    return lines
