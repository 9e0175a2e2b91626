"""The files that a benchmark leaves: its figures as CSV, JSON, LaTeX and a web page."""

import json
from collections.abc import Iterator
from typing import Any

from guesszoo.files.atomic import write_atomic
from guesszoo.files.outputs import report_file
from guesszoo.messages import plain
from guesszoo_evaluation import grids
from guesszoo_evaluation.scenarios import show_suite
from guesszoo_training.benchmarking.report import render_report
from guesszoo_training.benchmarking.results import Benchmark, Mean, MethodResult

JSON, LATEX, REPORT = "results.json", "table.tex", "report.html"


def write_outputs(found: Benchmark) -> None:
    document = json.dumps(found.to_dict(), indent=2, allow_nan=False) + "\n"
    for name, text in ((JSON, document), (LATEX, latex_table(found)), (REPORT, render_report(found))):
        with report_file(found.folder / name):
            write_atomic(found.folder / name, text)
    grids.write_results(found.folder, list(_rows(found)))


def _rows(found: Benchmark) -> Iterator[dict[str, Any]]:
    """For each method and reference: its mean, its test mean, and each scenario, whether played or skipped."""
    for role, methods in (("method", found.methods), ("reference", found.references)):
        for method in methods:
            yield _row(role, method, "mean", method) | {"iqm": method.iqm}
            for mean in filter(None, [method.test_summary, *method.scenarios]):
                yield _row(role, method, mean.name, mean)
            for name, why in method.skipped.items():
                empty = Mean(name=name, win_rate=None, ci95=None, by_seed=[], marks=[f"skipped: {why}"])
                yield _row(role, method, name, empty)


def _row(role: str, method: MethodResult, scenario: str, mean: Mean) -> dict[str, Any]:
    return {
        "method": method.name,
        "role": role,
        "scenario": scenario,
        **grids.interval_columns("win_rate", mean.win_rate, mean.ci95, prefix=""),
        "iqm": None,
        "marks": "; ".join(mean.marks),
        "complete": method.complete,
        "track": method.track,
        "steps": method.steps,
        "source": method.source,
        **{f"seed_{seed}": rate for seed, rate in zip(method.seeds, mean.by_seed, strict=False)},
    }


def latex_table(found: Benchmark) -> str:
    """It needs no package. A mark is a numbered note under the table."""
    notes: dict[str, int] = {}

    def marked(text: str, marks: list[str]) -> str:
        return f"{text}$^{{{notes.setdefault('; '.join(marks), len(notes) + 1)}}}$" if marks else text

    def figure(mean: Mean | None) -> str:
        if mean is None or mean.win_rate is None or mean.ci95 is None:
            return marked("--", mean.marks if mean else [])
        return marked(f"{100 * mean.win_rate:.1f} [{100 * mean.ci95[0]:.1f}, {100 * mean.ci95[1]:.1f}]", mean.marks)

    def line(method: MethodResult, role: str) -> str:
        name = _latex_text(method.name + "".join(f" ({word})" for word in (role, method.track) if word))
        iqm = "--" if method.iqm is None else marked(f"{100 * method.iqm:.1f}", method.marks)
        seeds = f"{len(method.seeds) - len(method.failed)}" if method.seeds else "--"
        return " & ".join([name, seeds, figure(method), iqm, figure(method.test_summary)]) + r" \\"

    caption = (
        f"Per cent of games won in {show_suite(found.game, found.version)} of guesszoo, "
        f"with 95% intervals over training seeds and deals. Each scenario has {found.games:,} games."
    )
    lines = [r"\begin{table}", r"\centering", rf"\caption{_latex_text(caption)}", r"\footnotesize"]
    lines += [r"\begin{tabular}{lrrrr}", r"\hline", r"Method & Seeds & Mean & IQM & Test scenarios \\", r"\hline"]
    lines += [*(line(method, "") for method in found.methods), r"\hline"]
    lines += [*(line(method, "reference") for method in found.references), r"\hline", r"\end{tabular}"]
    lines += [rf"\par $^{{{number}}}${_latex_text(note)}" for note, number in notes.items()]
    return "\n".join([*lines, r"\end{table}", ""])


def _latex_text(text: str) -> str:
    """In braces, so that a bracket or a star at its start is no argument of the line break before it."""
    from pylatexenc.latexencode import unicode_to_latex

    escaped: str = unicode_to_latex(plain(text), unknown_char_warning=False)
    return "{" + escaped.replace("|", r"\textbar{}").replace("--", "-{}-") + "}"
