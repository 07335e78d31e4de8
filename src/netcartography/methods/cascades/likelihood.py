"""How well a fitted graph predicts cascades that it has not seen."""

import numpy as np
from scipy.special import logsumexp

from netcartography.errors import InputError
from netcartography.methods.cascades.contacts import find_contacts
from netcartography.methods.cascades.crowd import Crowd
from netcartography.methods.cascades.external import ExternalRisk
from netcartography.methods.cascades.log import CascadeLog
from netcartography.methods.cascades.sums import sum_by
from netcartography.methods.cascades.survival import InfluenceFit

APPEALS = np.geomspace(1e-12, 1e3, 600)


def log_likelihood(fit: InfluenceFit, log: CascadeLog) -> float:
    """The log density of the adoptions given each cascade's first, with each cascade's appeal integrated out.

    Only earlier events can predict an adoption, so on rounded times judge a fit that was made with `ties=False`.
    """
    external, events, cascades = fit.external, log.by_node[0], len(log.start)
    if log.nodes != len(external.rates):
        raise InputError(f"The log has {log.nodes} nodes, and the fit has {len(external.rates)}. Number them alike.")
    contacts = find_contacts(log, fit.source, fit.target, fit.law, ties=False)
    risk = ExternalRisk(log, external.law)
    outside = (risk.at_events(external.law, np.ones(cascades)) * external.rates[log.node])[events]
    inside = np.maximum(contacts.shares(fit.rate, contacts.pair, fit.law, outside)[1] - outside, 0)
    crowd = Crowd.of(log, fit.law, ties=False)
    inside += (crowd.at_events(fit.law) * fit.crowd_rates[log.node])[events]
    later = ~log.seed[events]
    cascade, inside, outside = log.cascade[events][later], inside[later], outside[later]
    exposures, shape = risk.of_cascades(external.law, external.rates), external.appeal_prior.shape
    weights = shape * (np.log(APPEALS) - APPEALS)  # a gamma of mean 1, on a logarithmic grid
    given = [sum_by(cascade, np.log(inside + each * outside), cascades) - each * exposures for each in APPEALS]
    adoptions = logsumexp(np.transpose(given) + weights - logsumexp(weights), axis=1).sum()
    return float(adoptions - fit.rate @ contacts.exposure[:, 0] - fit.crowd_rates @ crowd.at_risk @ fit.law.heights)
