"""The command line of each job."""

import argparse
from argparse import ArgumentParser
from pathlib import Path

from numeric.choices import ALGORITHMS, LEARNERS, LOSSES, METHODS, PENALTIES

KERNELS = ("linear", "polynomial", "rbf", "laplacian", "sigmoid")
PICTURES = (".png", ".svg", ".pdf")


def parser() -> ArgumentParser:
    root = ArgumentParser(
        prog="numeric", description="Segmentation, boosting, regression and Bayesian selection."
    )
    jobs = root.add_subparsers(dest="job", required=True, metavar="JOB")
    for name, summary, *groups in (
        ("segment", "cut a series into Gaussian segments", _segment, _series, _plot, _table),
        ("split", "find the best single cut, and score every cut", _series, _plot, _table),
        ("boost", "boost stumps or radial basis learners", _boost, _labelled, _plot, _table),
        ("logistic", "fit logistic regression, with errors and evidence", _logistic, _labelled, _table),
        (
            "bayes",
            "fit naive Bayes, and select features by evidence",
            _bayes,
            _prior,
            _labelled,
            _plot,
            _table,
        ),
        ("evidence", "exact, Laplace and BIC evidence of a two-valued column", _prior, _plot, _table),
        ("kernel", "look for points on which a kernel is not valid", _kernel, _table),
        ("reduction", "the relative error reduction between two accuracies", _reduction),
    ):
        job = jobs.add_parser(name, help=summary, description=summary[0].upper() + summary[1:] + ".")
        job.add_argument("--format", choices=("text", "json"), default="text", help="(default: text)")
        job.add_argument("--json", dest="format", action="store_const", const="json", help="--format json")
        for group in groups:
            group(job)
    jobs.choices["split"].set_defaults(penalty="schwarz")
    return root


def _table(job: ArgumentParser) -> None:
    job.add_argument("file", help="CSV, a whitespace table, .mat or .npy; - for standard input")
    add = job.add_argument_group("reading the table").add_argument
    names = {"type": lambda text: [name.strip() for name in text.split(",")], "metavar": "A,B"}
    add("--columns", help="use only these columns, by name or by number from 1", **names)  # type: ignore[arg-type]
    add("--ignore", default=[], help="leave these columns out", **names)  # type: ignore[arg-type]
    add("--variable", action="append", default=[], help="of a .mat file; repeat to put several side by side")
    add("--delimiter", type=_delimiter, help="one character, 'tab' or 'space' (default: told from the file)")
    add("--decimal", choices=(".", ","), metavar="MARK", help=". or , (default: told from the file)")
    add("--header", action=argparse.BooleanOptionalAction, help="whether a row names the columns")
    add("--encoding", default="utf-8-sig", help="of a text file (default: UTF-8)")


def _plot(job: ArgumentParser) -> None:
    job.add_argument("--plot", type=_picture, metavar="FILE", help=f"draw into a {', '.join(PICTURES)} file")


def _series(job: ArgumentParser) -> None:
    add = job.add_argument
    add(
        "--penalty",
        type=_penalty,
        default="auto",
        help=f"{', '.join(PENALTIES)} or a number (default: %(default)s)",
    )
    add("--min-size", type=int, metavar="N", help="the fewest rows in a segment (default: 2 × columns + 3)")


def _segment(job: ArgumentParser) -> None:
    job.add_argument("--method", choices=METHODS, default="exact", help="(default: exact)")


def _labelled(job: ArgumentParser) -> None:
    job.add_argument("--target", metavar="COLUMN", help="the column of classes (default: the last)")
    job.add_argument(
        "--test", metavar="FILE", help="a second table with the same columns, to measure error on"
    )


def _boost(job: ArgumentParser) -> None:
    add = job.add_argument
    add("--rounds", type=int, default=100, metavar="N", help="(default: 100)")
    add("--loss", choices=LOSSES, default="logistic", help="(default: logistic)")
    add("--learner", choices=LEARNERS, default="stump", help="(default: stump)")
    add(
        "--algorithm",
        choices=ALGORITHMS,
        default="newton",
        help="line-search is the course's (default: newton)",
    )
    add("--learning-rate", type=float, default=1.0, metavar="RATE", help="(default: 1)")
    add("--beta", type=float, help="β in exp(−β‖x − centre‖²) (default: 1 / total variance)")
    add(
        "--rho",
        type=float,
        action="append",
        help="report the margin error at ρ; may be repeated (default: 0.1)",
    )


def _logistic(job: ArgumentParser) -> None:
    job.add_argument("-C", type=float, default=1.0, help="each weight's prior variance, or inf (default: 1)")
    job.add_argument("--no-intercept", action="store_true", help="fit no intercept")


def _bayes(job: ArgumentParser) -> None:
    job.add_argument("--keep-all", action="store_true", help="drop no feature")
    job.add_argument(
        "--binarize", type=float, metavar="X", help="a feature is on above X (default: it must be ±1 or 0/1)"
    )


def _prior(job: ArgumentParser) -> None:
    add = job.add_argument
    add(
        "--r-plus", type=float, default=0.0, metavar="R", help="the prior's imagined count of +1 (default: 0)"
    )
    add("--r-minus", type=float, default=0.0, metavar="R", help="and of −1 (default: 0)")
    add("--digits", type=int, metavar="N", help="give the evidence to N digits, by mpmath")


def _kernel(job: ArgumentParser) -> None:
    add = job.add_argument
    add("--kernel", choices=KERNELS, help="apply this to the rows (default: the table is the Gram matrix)")
    add("--scale", type=float, default=1.0, metavar="C", help="multiply the kernel by C")
    for name in ("gamma", "coef0", "degree"):
        add(f"--{name}", type=float, help="as in scikit-learn")
    add("--tol", type=float, default=1e-12, help="the entries' relative rounding error (default: 1e-12)")


def _reduction(job: ArgumentParser) -> None:
    for which in ("old", "new"):
        job.add_argument(which, type=_share, help=f"the {which} accuracy, as 0.978 or 97.8%%")


def _penalty(text: str) -> str | float:
    try:
        return float(text)
    except ValueError:
        return text


def _share(text: str) -> float:
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number or a percentage") from None


def _delimiter(text: str) -> str:
    mark = {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)
    if len(mark) != 1:
        raise argparse.ArgumentTypeError("give one character, 'tab' or 'space'")
    return mark


def _picture(text: str) -> Path:
    path = Path(text)
    if path.suffix.lower() not in PICTURES:
        raise argparse.ArgumentTypeError(f"{text} must end in {', '.join(PICTURES)}")
    if not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"there is no folder {path.parent}")
    return path
