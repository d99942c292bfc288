"""A user of the stand-in for Excel."""

from amoeba_xl import load
from amoeba_xl.buttons.host import Phase
from amoeba_xl.buttons.press import press
from amoeba_xl.core import quietly
from amoeba_xl.hosts.excel.book import ExcelBook
from support.excel_stand_in import Dispatch


class Session:
    """A book in a stand-in, and a user who presses its buttons."""

    def __init__(self, stand_in, path, exchange):
        from amoeba_xl.hosts.excel.windows import WindowsExcel

        self.stand_in, self.app, self.folder = stand_in, stand_in.app, path.parent
        self.book = self.app.Workbooks.Open(str(path)) if path.exists() else self.app.Workbooks.Add()
        self.document, self.exchange = self.book.document, exchange
        self.connect = lambda: WindowsExcel(Dispatch(stand_in), 1)

    @property
    def host(self):
        """A new connection, as each click has."""
        excel = self.connect()
        excel.exchange_folder = self.exchange
        return ExcelBook(excel, excel.application.item("Workbooks", self.book.Name))

    def apply(self, *steps):
        self.host.apply([Phase([(method, arguments) for method, *arguments in steps])], quietly)

    def press(self, button, *answers):
        """What the user is told. Afterwards nothing of ours is left open, showing or lying about."""
        self.app.answers, self.app.told, books = list(answers), [], list(self.app.books)
        press(button, self.host)
        assert not self.stand_in.faults, "\n".join(self.stand_in.faults)
        assert not self.app.answers and self.app.DisplayAlerts and set(self.app.books) <= set(books)
        assert not list(self.exchange.iterdir()) and self.app.StatusBar is False
        return "\n".join(self.app.told)

    def contents(self):
        cells = {sheet.Name: sheet.getCellRangeByName("A1:Z60").FormulaArray for sheet in self.document.Sheets}
        return self.book.calc.names(), cells

    def live_model(self):
        """The model that a saved copy loads as, which must be the one that the sheet calculates."""
        path = self.folder / f"copy {len(list(self.folder.iterdir()))}.xlsx"
        self.document.calculate()
        self.book.calc.save_copy(str(path))
        assert not self.book.calc.failing_formulas(1) and "is sound" in self.press("check")
        return load(path).run_.model
