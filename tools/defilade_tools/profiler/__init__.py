"""Where a tick's time goes."""

from defilade_tools.profiler.measure import profile
from defilade_tools.profiler.report import Profile, load_profile

__all__ = ["Profile", "load_profile", "profile"]
