"""The worksheet functions for the stock xlwings add-in: set UDF Modules to `udfs`, then click Import Functions."""

from amoeba_xl.hosts.excel_udfs import UDFS

globals().update(UDFS)
