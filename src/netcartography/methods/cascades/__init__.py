"""Who influences whom, from the times at which nodes adopt cascades."""

from netcartography.methods.cascades.delay_law import DelayLaw
from netcartography.methods.cascades.likelihood import log_likelihood
from netcartography.methods.cascades.log import CascadeLog
from netcartography.methods.cascades.periods import InfluenceHistory, rates_by_period
from netcartography.methods.cascades.sem import SemFit, SemTracker, choose_forgetting, fit_sem
from netcartography.methods.cascades.survival import InfluenceFit, fit_influence
from netcartography.methods.cascades.survival_tracker import SurvivalTracker

__all__ = [
    "CascadeLog",
    "DelayLaw",
    "InfluenceFit",
    "InfluenceHistory",
    "SemFit",
    "SemTracker",
    "SurvivalTracker",
    "choose_forgetting",
    "fit_influence",
    "fit_sem",
    "log_likelihood",
    "rates_by_period",
]
