"""`python -m tests.support.conda SPEC FOLDER` installs a program from conda-forge, as OPA is."""

import sys
from pathlib import Path

from control_plane.adapters.opa.binary import install_from_conda_forge

if __name__ == "__main__":
    install_from_conda_forge(sys.argv[1], Path(sys.argv[2]).absolute())
