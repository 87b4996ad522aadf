"""`vectors` refits the word vectors, and `headers` the header model, which is built on them."""

import argparse

from benchmarks.meaning.headers import fit_headers
from benchmarks.meaning.vectors import fit_vectors

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.meaning", description=__doc__)
    parser.add_argument("job", choices=["vectors", "headers"])
    if parser.parse_args().job == "vectors":
        fit_vectors()
    fit_headers()
