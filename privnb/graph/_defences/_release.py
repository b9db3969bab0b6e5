"""A network that is ready to publish, and the report on what it hides and what it cost."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from privnb._io._saving import replacing, write_table
from privnb._reporting._charts import Chart
from privnb._reporting._notices import count_of, inflect, list_names, percent
from privnb._reporting._release import CheckedRelease
from privnb._reporting._views import Summary, as_html, shown
from privnb.errors import InputError
from privnb.graph._audit._audit import Audit, knowledge, people
from privnb.graph._charts import degree_bands, draw_change
from privnb.graph._defences._utility import as_table, quick_measures, slow_measures
from privnb.graph._network import Network

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.axes import Axes

_MOST_EDGES_MEASURED_UNASKED = 20_000
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_WORDS = {
    "edges": "Links",
    "edit_share": "Edits, as a share of the links",
    "edges_kept": "Share of the true links kept",
    "degree_distance": "Shift in the degree distribution (0 to 1)",
    "transitivity": "Transitivity (triangles closed)",
    "average_clustering": "Average clustering",
    "largest_component": "Share in the largest component",
    "mean_distance": "Mean path length",
    "central_overlap": "Most central 5% who stay so",
    "community_agreement": "Agreement of communities (0 to 1)",
}
_SHARES = ["edit_share", "edges_kept", "largest_component", "central_overlap"]


@dataclass(frozen=True, eq=False)
class Release(CheckedRelease[Audit]):
    """A renamed, reordered and checked network, with the audits from ``before`` and ``after``.

    Publish ``graph`` and nothing else: ``mapping`` (old node to new) undoes the renaming.
    ``added`` and ``removed`` count edges. ``reached`` says whether everyone hides among ``k`` at
    ``d``; if not, ``exposed`` lists who does not, by their old names. No release that reaches
    ``k`` takes fewer edits than ``edit_bound``. ``attributes`` names the node attributes that
    were kept, and ``generalised`` those of them that now hold wider labels.

    ``save`` writes the graph to ``.graphml``, or its edges to ``.csv``, ``.tsv``, ``.xlsx`` or
    ``.parquet``, where an isolated node is a row with no target, and an attribute such as
    ``age`` takes the columns ``source_age`` and ``target_age``.
    """

    d: int
    attributes: tuple[Hashable, ...]
    generalised: tuple[Hashable, ...]
    added: int
    removed: int
    edit_bound: int
    graph: "nx.Graph" = field(repr=False)
    mapping: dict[Hashable, int] = field(repr=False)
    _edited: Network = field(repr=False)  # numbered like the input
    _attributes: pd.DataFrame = field(repr=False)  # numbered like the release

    @property
    def reached(self) -> bool:
        return self.after.below_k == 0

    @property
    def exposed(self) -> list[Hashable]:
        left = set(self.after.exposed)
        return [old for old, new in self.mapping.items() if new in left]

    @cached_property
    def utility(self) -> pd.DataFrame:
        """Statistics of the network, one to a row, in the columns ``before`` and ``after``.

        ``edit_share`` is edits over the original edges, and ``degree_distance`` the total
        variation between degree distributions. ``mean_distance`` is from 100 sampled sources.
        ``central_overlap`` compares the top 5% by PageRank, and ``community_agreement`` is the
        normalised mutual information of Louvain communities. It is computed on first use.
        """
        pair = self.before._network, self._edited
        return as_table(quick_measures(*pair) | slow_measures(*pair))

    def _utility_at_hand(self) -> pd.DataFrame:
        if max(self.before.edges, self.before.nodes) <= _MOST_EDGES_MEASURED_UNASKED:
            return self.utility
        return as_table(quick_measures(self.before._network, self._edited))

    def to_frame(self) -> pd.DataFrame:
        """Exposure and utility, before and after."""
        counts = {
            name: (getattr(self.before, name), getattr(self.after, name))
            for name in ("k", "uniques", "below_k")
        }
        return pd.concat([as_table(counts), self.utility])

    @property
    def headline(self) -> str:
        """Who is hidden and after how many edits, as the report opens."""
        before, after, count = self.before, self.after, self.added + self.removed
        edits, by = count_of(count, "edit"), f"by {knowledge(self.d, False, self.attributes)}"
        if before.directed:
            edits += " and with direction left out"
        if self.reached:
            were = inflect(before.below_k, "was", "were")
            text = (
                f"After {edits}, everyone hides among at least {people(after.k)} {by}; "
                f"{before.below_k:,} of {before.nodes:,} {were} exposed."
            )
        else:
            remain = inflect(after.below_k, "remains", "remain")
            text = (
                f"k={self.k} was not reached: after {edits}, {after.below_k:,} of "
                f"{people(after.nodes)} {remain} exposed {by} (before, {before.below_k:,})."
            )
        if 3 * count > (links := before._network.m):
            text += (
                f" That rewrites over a third of the links: {self.removed:,} of {links:,} were "
                f"removed and {self.added:,} added."
            )
        return text

    def _summary(self, tables: Mapping[str, pd.DataFrame] | None = None) -> Summary:
        advice = [
            'Publish `.graph`, or `.save("release.graphml")`. Keep `.mapping` and any seed secret.',
            "See the cost in `.utility`, and attack the release with `privnb.graph.seed_attack`.",
        ]
        kept = {"Attributes kept": self.attributes, "Attributes generalised": self.generalised}
        return Summary(
            title="Network release",
            headline=self.headline,
            exposed=not self.reached,
            facts={
                "Method": self.method,
                "Hops known (d)": self.d,
                "Smallest class (k)": self.after.k,
                "Links added": self.added,
                "Links removed": self.removed,
                "Lower bound on edits": self.edit_bound,
                **{fact: list_names(names) for fact, names in kept.items() if names},
            },
            tables=tables or {},
            advice=advice if self.reached else ["`.exposed` lists who is left.", *advice],
            notices=self.notices,
        )

    def cost_table(self) -> pd.DataFrame:
        """Word ``utility`` as the report shows it, leaving slow measures out of a large one."""
        rows = [
            (_WORDS[str(measure)], *map(percent if measure in _SHARES else shown, figures))
            for measure, figures in self._utility_at_hand().iterrows()
        ]
        return pd.DataFrame(rows, columns=["measure", "before", "after"])

    def _repr_html_(self) -> str:
        # The table is left out of the summary, as it takes seconds and the text does not show it.
        return as_html(self._summary({"What it cost": self.cost_table()}), self._charts())

    def _aggregates(self) -> Mapping[str, Any]:
        names = "d", "attributes", "generalised", "reached", "added", "removed", "edit_bound"
        return {
            **super()._aggregates(),
            **{name: getattr(self, name) for name in names},
            "utility": self._utility_at_hand().to_dict("index"),
        }

    def _draw(self, ax: "Axes") -> None:
        title = "People by size of crowd (1 is unique)"
        draw_change(ax, self.before._bands(), self.after._bands(), title)

    def _charts(self) -> Sequence[Chart]:
        pair = self.before._network, self._edited
        largest = max(network.degrees.max() for network in pair)
        before, after = (degree_bands(network, largest) for network in pair)
        title = "People by number of contacts"
        size = (3.4, max(2.6, 0.7 + 0.3 * len(before)))
        return [
            Chart(self._draw, f"Class sizes before and after. {self.headline}", size),
            Chart(
                lambda ax: draw_change(ax, before, after, title), f"{title}, before and after", size
            ),
        ]

    def _published_data(self) -> "nx.Graph":
        return self.graph

    def _save_data(self, path: Path) -> None:
        released = self.after._network
        if path.suffix.lower() == ".graphml":
            import networkx as nx

            if any(_NOT_IN_XML.search(str(each)) for each in self._attributes.to_numpy().flat):
                raise InputError(
                    "GraphML cannot hold an attribute's control characters. Save as .parquet."
                )
            with replacing(path) as draft:
                nx.write_graphml(released.to_networkx(self._attributes), draft)
            return
        if path.suffix.lower() not in (".csv", ".tsv", ".xlsx", ".parquet"):
            raise InputError(
                f"Cannot tell a format from the name {path.name!r}. End it with .graphml for the "
                "graph; .csv, .tsv, .xlsx or .parquet for its edges; .html or .json for the report."
            )
        edges = pd.DataFrame(released.edges, columns=["source", "target"], dtype="Int64")
        isolated = pd.DataFrame({"source": np.flatnonzero(released.degrees == 0)}, dtype="Int64")
        rows = pd.concat([edges, isolated.reindex(columns=edges.columns).astype("Int64")])
        for name, values in self._attributes.items():
            column = pd.Series(pd.array(values.tolist()))  # convert_dtypes would round integers
            if column.dtype == object:  # numbers beside text, which Parquet cannot hold
                column = column.astype("string")
            for end in edges.columns:
                nodes = rows[end].to_numpy(dtype=np.int64, na_value=-1)
                rows[f"{end}_{name}"] = column.array.take(nodes, allow_fill=True)
        write_table(rows, path)
