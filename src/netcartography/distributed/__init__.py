"""Running a job in many processes: on the local cores, on a Dask cluster, or on MPI ranks."""
