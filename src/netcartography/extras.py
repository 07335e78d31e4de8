"""The optional parts of the package, and what each needs installed."""

from importlib.util import find_spec

from netcartography.errors import InputError

MODULES = {
    "dask": ("distributed",),
    "mpi": ("mpi4py",),
    "service": ("fastapi", "prometheus_client", "pydantic", "uvicorn"),
}


def require_extra(extra: str, wanted_by: str) -> None:
    if not all(map(find_spec, MODULES[extra])):
        raise InputError(
            f"{wanted_by} needs the {extra} extra. In a checkout, run pip install '.[{extra}]'; "
            f"from git, pip install 'netcartography[{extra}] @ git+URL'."
        )
