"""Write a report in the format that was asked for, and whatever else is to be said on standard error."""

import sys
from argparse import Namespace

import derive
from derive.checking.many import Survey
from derive.reports import terminal
from derive.reports.ci import as_github, as_sarif
from derive.reports.json_report import as_json
from derive.reports.wording import harmless
from derive.verdicts import Report


def complain(*remarks: object) -> None:
    for remark in remarks:
        print(harmless(str(remark)), file=sys.stderr, flush=True)


def publish(report: Report, found: Survey, options: Namespace) -> int:
    """Returns the exit status."""
    jobs = [share.job for share in found.shares if share.report.steps or not share.report.faults]
    texts = {job.name: job.text for job in jobs}
    match options.format:
        case "text":
            terminal.write(terminal.report_lines(report, options.strict, options.verbose), sys.stdout)
        case "json":
            sys.stdout.write(as_json(report))
        case "sarif":
            sys.stdout.write(as_sarif(report, texts, derive.__version__, options.strict, options.verbose))
        case "github":
            sys.stdout.write(as_github(report, texts, options.strict, options.verbose))
        case "html":
            from derive.reports.html import as_html

            sys.stdout.buffer.write(as_html(report, jobs).encode())  # the page says that it is UTF-8
    sys.stdout.flush()
    complain(*report.faults)
    return report.status(options.strict)
