"""Run suites beside their peers, and rewrite their parts of docs/benchmarks.md."""

import argparse
import pkgutil
import re
import time
import warnings
from importlib import import_module
from pathlib import Path

from benchmarks import suites
from benchmarks.harness import Setup

PAGE = Path(__file__).parent.parent / "docs" / "benchmarks.md"


def publish(suite: str, text: str) -> None:
    block = f"<!-- {suite} -->\n{text}\nCommand: `make bench SUITES={suite}`\n<!-- /{suite} -->\n"
    page = PAGE.read_text(encoding="utf-8")
    page, found = re.subn(
        f"<!-- {suite} -->.*<!-- /{suite} -->\n", lambda _: block, page, flags=re.S
    )
    PAGE.write_text(page if found else f"{page}\n{block}", encoding="utf-8")


def main() -> None:
    known = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(known)} (default: all)")
    parser.add_argument("--data", type=Path, required=True, help="the folder of public tables")
    parser.add_argument("--quick", action="store_true", help="tiny problems; publishes nothing")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(known):
        parser.error(f"no such suite: {', '.join(unknown)}")
    warnings.simplefilter("ignore")
    for suite in arguments.suites or known:
        start = time.perf_counter()
        module = import_module(f"benchmarks.suites.{suite}")
        sections = module.run(Setup(arguments.data, arguments.quick))
        text = "\n".join(section.markdown() for section in sections)
        print(f"{text}\n({suite} took {time.perf_counter() - start:.0f} s)\n", flush=True)
        if not arguments.quick:
            publish(suite, text)


if __name__ == "__main__":
    main()
