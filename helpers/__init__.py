"""Fast stepwise selection, and the studies that show what it does.

Each name has help of its own: try `select?` in a notebook, or `help(select)`.
"""

from helpers.data.bundled import load_diabetes, load_heart_failure, load_hepatitis
from helpers.engine.rules import Backward, Forward, Full, Gong, Screen, Stepwise, Univariable
from helpers.errors import InputError
from helpers.reading.table import read_table
from helpers.report.audit import audit
from helpers.report.homework import homework
from helpers.studies.bootstrap import bootstrap
from helpers.studies.claims import claims
from helpers.studies.double_bootstrap import double_bootstrap
from helpers.studies.forecast import forecast
from helpers.studies.noise import against_noise
from helpers.studies.optimism import optimism
from helpers.studies.selecting import select
from helpers.studies.selective import selective_intervals, selective_p_values
from helpers.studies.simulation import simulate
from helpers.studies.world import World
from helpers.views.explore import explore

__all__ = [
    "Backward",
    "Forward",
    "Full",
    "Gong",
    "InputError",
    "Screen",
    "Stepwise",
    "Univariable",
    "World",
    "against_noise",
    "audit",
    "bootstrap",
    "claims",
    "double_bootstrap",
    "explore",
    "forecast",
    "homework",
    "load_diabetes",
    "load_heart_failure",
    "load_hepatitis",
    "optimism",
    "read_table",
    "select",
    "selective_intervals",
    "selective_p_values",
    "simulate",
]
