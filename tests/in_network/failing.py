"""`netcarto` with a fault: python failing.py FAULT RANK ARGUMENTS..."""

import itertools
import os
import signal
import sys
import time

from netcartography import extras
from netcartography.cli import main
from netcartography.distributed import mpi

fault, victim, *arguments = sys.argv[1:]
post, posts = mpi.MpiRanks.post, itertools.count()


def failing_post(ranks, *parcel):
    if (count := next(posts)) == 10 and fault == "hangs":
        mpi.LONGEST_SILENCE = 1
    if count == 30 and ranks.number == int(victim):
        if fault == "raises":
            raise MemoryError("no room")
        if fault == "killed":
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(60)
    post(ranks, *parcel)


if fault == "no extra":
    extras.MODULES["mpi"] = ("a_module_that_is_not_installed",)
mpi.MpiRanks.post = failing_post
main(arguments)
