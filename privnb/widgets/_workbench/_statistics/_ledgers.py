"""Which ledger the workbench charges, so that a restart of the kernel does not refill it."""

from contextlib import suppress
from pathlib import Path

import ipywidgets as widgets
import pandas as pd

from privnb import dp
from privnb._io._saving import as_path
from privnb._reporting._notices import list_names, warn
from privnb.errors import InputError
from privnb.widgets._controls import row, with_label
from privnb.widgets._workbench._parts import NumberField
from privnb.widgets._workbench._record import FolderRecord

_USUAL_NAME = "privacy-budget.sqlite"
_USUAL_TOTAL = "3"
_DELTA = 1e-6


def _ledgers_in(folder: Path) -> list[str]:
    with suppress(OSError):
        return [path.name for path in dp.Budget.ledgers_in(folder)]
    return []


class LedgerPicker(widgets.VBox):
    """Starts at the ledger that this table was last charged to, or else at the only one here."""

    def __init__(self, df: pd.DataFrame) -> None:
        self._folder = Path.cwd()  # a later change of folder must not lead to a new ledger
        self._record = FolderRecord(".privnb-ledgers.json", df)
        self._charged_here: list[str] = []  # in case the record cannot be written
        record, own = self._record.read(), self._record.own()
        recorded = [name for name in record if self._resolve(name).exists()]
        known = {self._resolve(name): name for name in (*recorded, *_ledgers_in(self._folder))}
        self._known = list(known.values())
        self._expected = own[-1] if own else None
        start = self._expected or (self._known or [_USUAL_NAME])[0]
        if not own and len(known) > 1:
            start = ""
        self._name = with_label(widgets.Combobox(start, options=self._known), "kept in", 260)
        self._total = with_label(NumberField(_USUAL_TOTAL), "budget: total eps", 180)
        self.controls = {"total": self._total, "ledger": self._name}
        super().__init__([row(self._total, self._name)])

    def _resolve(self, name: str) -> Path:
        return (self._folder / as_path(name)).resolve()

    @property
    def name(self) -> str:
        if name := str(self._name.value).strip():
            return name
        if len(self._known) > 1:
            raise InputError(
                f"There are several budgets here: {list_names(self._known)}. Under 'kept in', name "
                "the one that these people were charged to."
            )
        raise InputError("Name a file under 'kept in', so that the budget outlives this kernel.")

    @property
    def _path(self) -> Path:
        return self._resolve(self.name)

    def exists(self) -> bool:
        """Tell whether the file is there, which the first answer makes."""
        if self._path.exists():
            return True
        if self.name == self._expected:
            raise InputError(
                f"This table's budget was kept in {self.name!r}, which is gone. Put the file "
                "back, or name another under 'kept in', which forgets what was spent."
            )
        return False

    def limits(self) -> tuple[float, float, str]:
        """Return epsilon, delta and accounting: the file's, or else from the total typed."""
        self._total.disabled = False
        if self.exists():
            held = dp.Budget.open(self._path)
            self._total.disabled, self._total.value = True, f"{held.epsilon:.15g}"
            return held.epsilon, held.delta, held.accounting
        total = self._total.number()
        if total is None or total <= 0:
            raise InputError("'budget: total eps' must be a number above 0, such as 3.")
        return float(total), _DELTA, "basic"

    def budget(self) -> dp.Budget:
        epsilon, delta, accounting = self.limits()
        return dp.Budget(epsilon, delta, self._path, accounting=accounting)

    def charged(self) -> list[dp.Budget]:
        """The ledgers here that a table with these columns was charged to."""
        paths = dict.fromkeys(map(self._resolve, [*self._record.own(), *self._charged_here]))
        return [dp.Budget.open(path) for path in paths if path.exists()]

    def remember(self) -> None:
        self._expected = self.name
        self._charged_here.append(self.name)
        try:
            self._record.add(self.name)
        except InputError:
            warn(f"This folder cannot be written to. After a restart, type {self.name!r} again.")

    def code(self) -> str:
        epsilon, delta, accounting = self.limits()
        path = self.name if Path.cwd() == self._folder else str(self._path)
        rest = "" if accounting == "basic" else f", accounting={accounting!r}"
        return f"privnb.Budget({epsilon!r}, {delta!r}, {path!r}{rest})"
