"""The gravity model: a flow is in proportion to all that its source sends and all that its target receives."""

import numpy as np
from scipy import sparse

from netcartography.methods.tomography.nearest import SMALLEST, nearest_flows
from netcartography.methods.tomography.problem import Prior, Problem
from netcartography.numerics.arrays import Floats, Ints
from netcartography.numerics.proportional_fitting import proportional_sweep
from netcartography.numerics.sparse_products import inverse_covariance


def gravity_prior(problem: Problem) -> Prior:
    """Where no edge counter gives a router's total, it is the least-squares estimate from the other counters."""
    routing, noise = problem.routing, problem.noise_variance(problem.level)
    sizes = even_flows(routing, problem.level, problem.pairs, noise)
    routers, flows = problem.pairs.max() + 1, np.arange(len(sizes))
    ends = sparse.vstack(
        [sparse.csr_array((np.ones(len(flows)), (end, flows)), (routers, len(flows))) for end in problem.pairs.T]
    )
    totals = np.empty((len(problem.loads), 2 * routers))
    for number, rerouted in enumerate(problem.routings):
        rows, profile = problem.routed_by == number, problem.profile[problem.routed_by == number]
        gain = inverse_covariance(rerouted, sizes, noise) @ ((rerouted * sizes) @ ends.T).toarray()
        totals[rows] = profile * (ends @ sizes) + (problem.loads[rows] - profile * (rerouted @ sizes)) @ gain
    totals = np.maximum(totals, 0)

    def mean(rows: Ints) -> Floats:
        sent, received = totals[rows, :routers].T, totals[rows, routers:].T
        products = sent[problem.pairs[:, 0]] * received[problem.pairs[:, 1]]
        products *= sent.sum(axis=0) / np.maximum(products.sum(axis=0), 1e-300)
        products[problem.measured_flows] = problem.known[rows].T
        return products

    variance = np.tile(gravity(sizes, problem.pairs), (len(problem.centres), 1))
    return Prior(mean, variance, np.zeros_like(variance))


def gravity(flows: Floats, pairs: Ints) -> Floats:
    """The gravity model with about the same totals at each router."""
    source, target = pairs.T
    products = np.bincount(source, flows)[source] * np.bincount(target, flows)[target]
    return np.maximum(products * flows.sum() / products.sum(), SMALLEST)


def even_flows(routing: sparse.csc_array, loads: Floats, pairs: Ints, noise: Floats) -> Floats:
    """Positive flows that explain one set of loads and are otherwise as near to a gravity model as can be."""
    loads, flows = np.maximum(loads, SMALLEST), np.ones(len(pairs))
    sweep = proportional_sweep(routing, loads, SMALLEST)
    for _ in range(20):
        flows = gravity(sweep(flows), pairs)
    return nearest_flows(routing, loads, flows, noise)
