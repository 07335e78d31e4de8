"""Dictionary learning from a stream (Mairal, Bach, Ponce and Sapiro), with gaps and the Laplacian term."""

from dataclasses import asdict, dataclass, fields, replace

import numpy as np
from numpy.typing import ArrayLike

from netcartography.errors import InputError
from netcartography.methods.dictionary.model import LinkDictionary
from netcartography.methods.dictionary.training import CodeSums
from netcartography.numerics.arrays import Floats
from netcartography.numerics.state import StateFile, load_state, save_state
from netcartography.numerics.validation import RoutingLike, checked_data, require_forgetting

STATE_KIND, STATE_VERSION = "online dictionary", 1


@dataclass(eq=False)
class OnlineDictionary:
    """Codes each sample once, keeps only sums over the past, and refits the atoms to those sums.

    A sample's weight in the sums falls by the factor `forgetting` with each later one.
    """

    model: LinkDictionary
    sums: CodeSums
    forgetting: float

    @classmethod
    def start(cls, model: LinkDictionary, warm_up: ArrayLike, forgetting: float = 0.998) -> "OnlineDictionary":
        """Continue from a model that `learn_dictionary` fitted to the samples in `warm_up`."""
        if not isinstance(model, LinkDictionary):
            raise InputError(f"model is of type {type(model).__name__}. Give the `.model` of a learned dictionary.")
        require_forgetting(forgetting)
        samples = checked_data(warm_up, model.atoms.shape[1])
        sums = CodeSums.empty(*model.atoms.shape)
        sums.add(model, samples, model.encode(samples))
        return cls(model, sums, forgetting)

    def update(self, sample: ArrayLike, routing: RoutingLike | None = None) -> Floats:
        """Fill the gaps of one sample or of a block of them, then learn from it. A routing holds until the next."""
        block = checked_data(np.atleast_2d(sample), self.model.atoms.shape[1])
        if routing is not None:
            self.model = self.model.with_routing(routing)
        codes = self.model.encode(block)
        completed = self.model.complete(block, codes)
        if codes.any():  # an idle spell must not erase what was learned
            self.sums.forget(self.forgetting ** len(block))
            self.sums.add(self.model, block, codes)
            trained = self.model.trained_links | ~np.isnan(block).all(axis=0)
            self.model = replace(self.model, atoms=self.sums.improved(self.model.atoms, 1), trained_links=trained)
        return completed.reshape(np.shape(sample))

    def save(self, path: StateFile) -> None:
        state = self.model.state() | asdict(self.sums) | {"forgetting": self.forgetting}
        save_state(path, STATE_KIND, STATE_VERSION, state)

    @classmethod
    def load(cls, path: StateFile) -> "OnlineDictionary":
        state = load_state(path, STATE_KIND, STATE_VERSION)
        sums = CodeSums(*(state[field.name] for field in fields(CodeSums)))
        return cls(LinkDictionary.from_state(state), sums, float(state["forgetting"]))
