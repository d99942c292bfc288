"""Books that are open in the stand-in for Excel."""

import sys

import pytest
import xlsxwriter
from support import excel_stand_in
from support.excel_session import Session
from support.excel_stand_in import StandIn

from amoeba_xl.workflows import train as training


@pytest.fixture
def open_book(desktop, monkeypatch, tmp_path, tmp_path_factory):
    monkeypatch.setenv("AMOEBA_XL_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setitem(sys.modules, "pythoncom", excel_stand_in.pythoncom)
    monkeypatch.setattr("amoeba_xl.hosts.excel.com.FIRST_PAUSE", 0.0001)
    started = []

    def open_book(path, **kind):
        started.append(StandIn(desktop, **kind))
        return Session(started[-1], path, tmp_path_factory.mktemp("exchange"))

    yield open_book
    for stand_in in started:
        stand_in.close()


@pytest.fixture
def runs(monkeypatch):
    """Each run that a button trains, before it is written."""
    runs, train_run = [], training.train_run

    def recording(*arguments):
        runs.append(train_run(*arguments))
        return runs[-1]

    monkeypatch.setattr(training, "train_run", recording)
    return runs


@pytest.fixture
def trained(open_book, cli, blobs_csv, tmp_path):
    path = tmp_path / "模型 1.xlsx"
    assert cli("train", blobs_csv, "--target", "kind", "--layers", "4", "--epochs", "3", "-o", path)[0] == 0
    return open_book(path)


@pytest.fixture
def blank(open_book, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "blank.xlsx") as book:
        book.add_worksheet("Data")
    return open_book(path)
