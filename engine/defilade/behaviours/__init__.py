"""The scripting API, and the stock behaviours that are written on it."""

from defilade.behaviours import stock as stock
from defilade.behaviours import tree as tree
