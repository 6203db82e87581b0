"""paperlib classify: sort a partly labelled file."""

import math
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from paperlib.classify.auditing import audit
from paperlib.classify.estimator import TopicClassifier
from paperlib.cli.destinations import behind_links, check_destinations, check_report
from paperlib.cli.report import excerpt, render_report
from paperlib.cli.samples import HOW_TO_SAMPLE, about_accuracy, about_threshold, labelled_sample
from paperlib.cli.shares import about_groups, read_groups, shares_table
from paperlib.cli.sorting import Sorting
from paperlib.cli.tables import draft_file, in_rows_of, introduce, notify
from paperlib.core.messages import listed
from paperlib.text.tables import TextFile, read_keywords, read_labelled
from paperlib.text.tables.reading import writer_for
from paperlib.text.tables.table import Table

MOST_REPEATS = 5  # that get a notice each
COMMON = 0.02  # past the first, a repeat gets one only if it is in this share of the rows
QUOTED = 80  # characters of each


def main(
    file: Path,
    output: Path,
    keywords: Path | None,
    encoder: str | None,
    explain: bool,
    novelty: float | None,
    report: Path | None,
    save: Path | None,
    shares: Path | None,
    by: list[str],
    precision: float | None,
    seed: int,
    **reading: Any,
) -> None:
    """Learn from the labelled rows of `file` and from `keywords`, and write every row's class to `output`.

    `reading` has the keywords of `read_labelled`.
    """
    outputs = {"-o": output, "--report": report, "--save": save, "--shares": shares}
    check_destinations({"FILE": file} | ({"--keywords": keywords} if keywords else {}), outputs)
    writer_for(output)
    writer_for(shares or output)
    check_report(report)
    if by and not shares:
        raise ValueError("--by needs --shares, which names the file for its table.")
    source = _read(file, output, reading, needs_labels=not keywords)
    sample, notices = labelled_sample(source)
    words = None
    if keywords:
        words, about_words = read_keywords(keywords, source.labels)
        notices += about_words + _about_new_classes(words, source)
    if (shares or precision) and not sample:
        option = "--shares" if shares else "--precision"
        raise ValueError(f"{option} needs labels on a random sample. To get one, {HOW_TO_SAMPLE}.")
    groups, by_name = read_groups(source, by)
    notices += about_groups(groups, sample)
    notify(notices)

    with in_rows_of(source.table) as doubts:
        model = TopicClassifier(encoder=encoder, random_state=seed).fit(source.texts, source.labels, words)
        doubts += _about_repeats(model, source)
    model.text_columns_ = [source.table.names[column] for column in source.text_columns]
    sorting = Sorting.from_model(source, model, model.transduction_, model.label_distributions_)
    sorting = sorting.detailed(model, explain, novelty)
    found = audit(model, source.texts, source.labels, sample) if sample else None
    findings = about_accuracy(found)
    threshold = None
    if found and precision:
        threshold = found.threshold(precision) or math.inf
        findings.append(about_threshold(sorting, precision, threshold))

    doubtful = model.doubtful_rows_.tolist()
    # The tables and the report stay drafts until the model is saved too, so a failure replaces nothing.
    with ExitStack() as drafts:
        draft_file(drafts, output, sorting.table(doubtful, threshold))
        if found and shares:
            rows = shares_table(found, sorting, groups, by_name)
            table = Table(shares, rows, 0, delimiter=source.table.delimiter, for_excel=source.table.for_excel)
            draft_file(drafts, shares, table)
        if report:
            notes = source.notices + notices + doubts
            draft_file(drafts, report, render_report(sorting, found, findings, doubtful, notes, bool(words)))
        if save:
            model.save(behind_links(save))
    print(f"\n{sorting.summary(found.shares if found else None)}\n")
    print("\n".join(findings))
    if doubtful:
        print(f"Labels to check: {len(doubtful):,}, marked in the column 'doubtful'.")
    print(f"\nWrote {', '.join(str(path) for path in outputs.values() if path)}")


def _read(file: Path, output: Path, reading: dict[str, Any], needs_labels: bool) -> TextFile:
    source = read_labelled(file, required=needs_labels, **reading)
    introduce(source, output)
    if needs_labels and all(label is None for label in source.labels):
        raise ValueError(
            f"No row of {file} has a label. `paperlib suggest` chooses rows to label first, and --keywords "
            "needs none."
        )
    if None not in source.labels:
        notify(
            ["Every row has a label, and keeps it. If some value means no label, give it as --unlabelled."]
        )
    return source


def _about_new_classes(keywords: dict[Any, list[str]], source: TextFile) -> list[str]:
    """Name the classes that have no label where others do, in case they are misspelt."""
    labelled = set(source.labels) - {None}
    new = [repr(name) for name in keywords if name not in labelled]
    return [f"These classes have keywords, but no label: {listed(new)}."] if labelled and new else []


def _about_repeats(model: TopicClassifier, source: TextFile) -> list[str]:
    """Say what was set aside while learning. Every row is still sorted."""
    repeats = model.repeats(source.texts)
    notices: list[str] = []
    for repeat in repeats[:MOST_REPEATS]:
        if notices and len(repeat.rows) < COMMON * len(source.texts):
            break
        quoted = repr(excerpt(repeat.text.lstrip(".!?,;: "), QUOTED))
        rows = f"{len(repeat.rows):,} texts ({source.table.where(repeat.rows, most=3)})"
        if repeat.kind == "template":
            notices.append(f"{rows} follow one template, so all but one are set aside in learning: {quoted}.")
        else:
            notices.append(f"{rows} repeat a passage, such as a footer, which is set aside: {quoted}.")
    if len(repeats) > len(notices):
        notices.append("Rarer passages and templates are set aside too.")
    return notices
