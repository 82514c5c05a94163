"""Runs a copy of the app that make-rails-app has made. See proxy.py."""

import ctypes
import shutil
import signal
import subprocess

from proxy import FOLDER, INNER_PORT, INSTALLED, serve

PR_SET_PDEATHSIG = 1

prctl = ctypes.CDLL(None).prctl
server = subprocess.Popen(
    ["bin/rails", "server", "--binding", "127.0.0.1", "--port", str(INNER_PORT)],
    cwd=shutil.copytree(INSTALLED / "shelter", FOLDER / "shelter"),
    # Linux then ends the server along with this program, even if that is killed.
    preexec_fn=lambda: prctl(PR_SET_PDEATHSIG, signal.SIGKILL),
)
serve(is_running=lambda: server.poll() is None)
