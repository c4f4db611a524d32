"""The command line of a benchmark that has named cases."""

import argparse


def parser_for(description, cases):
    """`cases` maps each name to a class, whose docstring is its help."""

    def known(name):
        if name not in cases:
            raise argparse.ArgumentTypeError(f"there is no case {name}; choose from {', '.join(cases)}")
        return name

    listing = "\n".join(f"  {name:10} {case.__doc__}" for name, case in cases.items())
    parser = argparse.ArgumentParser(
        description=description, epilog=f"cases:\n{listing}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", nargs="*", type=known, default=list(cases), metavar="case", help="by default, all")
    return parser
