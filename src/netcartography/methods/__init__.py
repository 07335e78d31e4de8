"""The algorithms, on arrays only. Time runs along rows, and NaN is a missing value."""

from typing import TYPE_CHECKING

from netcartography.lazy import lazy_names

if TYPE_CHECKING:
    from netcartography.methods.dictionary.batch import complete_with_dictionary as complete_with_dictionary
    from netcartography.methods.dictionary.batch import learn_dictionary as learn_dictionary
    from netcartography.methods.dictionary.model import LinkDictionary as LinkDictionary
    from netcartography.methods.dictionary.online import OnlineDictionary as OnlineDictionary
    from netcartography.methods.diffusion_wavelets import complete_with_wavelets as complete_with_wavelets
    from netcartography.methods.entropy import complete_with_entropy as complete_with_entropy
    from netcartography.methods.entropy import entropy_penalised_flows as entropy_penalised_flows
    from netcartography.methods.in_network.solve import InNetworkFit as InNetworkFit
    from netcartography.methods.in_network.solve import low_rank_in_network as low_rank_in_network
    from netcartography.methods.low_rank.batch import LowRankPlusSparse as LowRankPlusSparse
    from netcartography.methods.low_rank.batch import low_rank_plus_sparse as low_rank_plus_sparse
    from netcartography.methods.low_rank.batch import principal_component_pursuit as principal_component_pursuit
    from netcartography.methods.low_rank.certificate import factored_certificate as factored_certificate
    from netcartography.methods.low_rank.identifiability import flow_similarity as flow_similarity
    from netcartography.methods.low_rank.identifiability import identifiability as identifiability
    from netcartography.methods.low_rank.online import LowRankTracker as LowRankTracker
    from netcartography.methods.pca_residual import PcaTest as PcaTest

# Loaded on first use, so that importing one method does not import them all.
_HOMES = {
    "InNetworkFit": "in_network.solve",
    "LinkDictionary": "dictionary.model",
    "LowRankPlusSparse": "low_rank.batch",
    "LowRankTracker": "low_rank.online",
    "OnlineDictionary": "dictionary.online",
    "PcaTest": "pca_residual",
    "complete_with_dictionary": "dictionary.batch",
    "complete_with_entropy": "entropy",
    "complete_with_wavelets": "diffusion_wavelets",
    "entropy_penalised_flows": "entropy",
    "factored_certificate": "low_rank.certificate",
    "flow_similarity": "low_rank.identifiability",
    "identifiability": "low_rank.identifiability",
    "learn_dictionary": "dictionary.batch",
    "low_rank_in_network": "in_network.solve",
    "low_rank_plus_sparse": "low_rank.batch",
    "principal_component_pursuit": "low_rank.batch",
}
__all__ = list(_HOMES)
__getattr__, __dir__ = lazy_names(__name__, _HOMES)
