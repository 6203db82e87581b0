"""paperlib classify: sort a partly labelled file."""

from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from paperlib.classify.auditing import audit
from paperlib.classify.estimator import TopicClassifier
from paperlib.classify.examples import DISAGREEING
from paperlib.classify.terms import KEEP_RARE
from paperlib.cli.destinations import check_destinations
from paperlib.cli.files import in_rows_of, introduce, notify, write_files
from paperlib.cli.groups import pool_small, read_groups, shares_file
from paperlib.cli.report import excerpt, render_report
from paperlib.cli.samples import HOW_TO_SAMPLE, about_labels, marked_rows, read_sample
from paperlib.cli.shares import about_accuracy, about_sampled, shares_table
from paperlib.cli.sorting import Sorting
from paperlib.core.messages import listed
from paperlib.text.tables import TextFile, read_keywords, read_labelled
from paperlib.text.tokens import tokenize

COMMON = 0.05  # a repeat gets a notice if it is in this share of the rows
FEWEST_WORDS = 3  # and if it is this long
QUOTED = 80  # characters of it
UNREACHABLE = 2.0  # the threshold where the sample supports none


def main(
    file: Path,
    output: Path,
    keywords: Path | None,
    encoder: str | None,
    explain: bool,
    novelty: float | None,
    report: Path | None,
    save: Path | None,
    keep_rare_words: bool,
    shares: Path | None,
    by: list[str],
    precision: float | None,
    seed: int,
    overwrite: bool,
    **reading: Any,
) -> None:
    """Learn from the labelled rows of `file` and from `keywords`, and write every row's class to `output`.

    `reading` has the keywords of `read_labelled`.
    """
    outputs = {"-o": output, "--report": report, "--save": save, "--shares": shares}
    check_destinations({"FILE": file, "--keywords": keywords}, outputs)
    if by and not (shares or report):
        raise ValueError("--by needs --shares or --report, which names the file for its table.")

    source = read_labelled(file, required=not keywords, **reading)
    introduce(source, outputs, overwrite)
    words, notices = _read_keywords(keywords, source)
    sample = read_sample(source)
    problems = sample.problems or about_labels(source, sample.rows)
    measurable = bool(sample.rows) and not problems
    if not measurable and (shares or precision or by):
        option = "--shares" if shares else "--precision" if precision else "--by"
        remedy = " ".join(problems) or f"To get one, {HOW_TO_SAMPLE}."
        raise ValueError(f"{option} needs labels on a random sample. {remedy}")
    groups, by_name = read_groups(source.table, by)
    has_text = [bool(text.strip()) for text in source.texts]
    groups, about_groups = pool_small(groups, has_text)
    notices += sample.notices + about_groups + about_sampled(groups, has_text, sample.rows)
    notify(notices)

    model = TopicClassifier(encoder=encoder, keep_rare_words=keep_rare_words, random_state=seed)
    with in_rows_of(source.table) as doubts:
        model.fit(source.texts, source.mentions, words)
        doubts += _about_repeats(model, source)
        if save and not (keep_rare_words or model.vocabulary_.private):
            doubts.append(
                f"The saved model lacks the words that only one text has, so it may sort less well. "
                f"{KEEP_RARE}"
            )
    model.text_columns_ = [source.table.names[column] for column in source.text_columns]
    found = audit(model, source.texts, source.mentions, sample.rows) if measurable else None
    if found and precision:
        model.threshold_ = found.threshold(precision) or UNREACHABLE

    marked = marked_rows(source)
    sorting = Sorting.from_model(
        source, model, model.transduction_, model.label_distributions_, explain, novelty, marked
    )
    findings = about_accuracy(found, problems) + sorting.about_confidence(precision)
    # To correct only the sample's labels that the model disputes would flatter it.
    sampled = {source.texts[row] for row in np.flatnonzero(marked)}
    doubtful = [row for row in model.doubtful_rows_.tolist() if source.texts[row] not in sampled]
    notify([f"{DISAGREEING} See {source.table.where(doubtful)}."] if doubtful else [])
    figures = shares_table(found, sorting, groups) if found else None
    contents: dict[Path | None, Any] = {output: sorting.table(doubtful), save: model}
    if shares:
        contents[shares] = shares_file(shares, figures, by_name, source.table)
    if report:
        notes = source.notices + notices + doubts
        contents[report] = render_report(
            sorting, found, figures, by_name, findings, doubtful, notes, bool(words)
        )
    write_files(contents, file)

    print(f"\n{sorting.summary(found.shares if found else None)}\n")
    print("\n".join(findings))
    if doubtful:
        print(f"Labels to check: {len(doubtful):,}, marked in the column 'doubtful'.")
    print(f"\nWrote {', '.join(str(path) for path in outputs.values() if path)}")


def _read_keywords(path: Path | None, source: TextFile) -> tuple[dict[Any, list[str]], list[str]]:
    """Return any keywords, and notices about them and the labels. One or the other is needed."""
    labelled = set(chain(*source.mentions))
    notices = []
    if all(source.mentions):
        notices.append(
            "Every row has a label, and keeps it. If some value means no label, give it as --unlabelled."
        )
    if not path and not labelled:
        raise ValueError(
            f"No row of {source.table.path} has a label. `paperlib suggest` chooses rows to label first, and "
            "--keywords needs none."
        )
    keywords, about_words = read_keywords(path, labelled) if path else ({}, [])
    if labelled and (new := [repr(name) for name in keywords if name not in labelled]):  # perhaps misspelt
        about_words.append(f"These classes have keywords, but no label: {listed(new)}.")
    return keywords, notices + about_words


def _about_repeats(model: TopicClassifier, source: TextFile) -> list[str]:
    """Name the commonest passage and template that were set aside in learning, if they are common."""
    fates = {
        "passage": "repeat a passage, such as a footer, which is set aside",
        "template": "follow one template, so all but one are set aside in learning",
    }
    notices = []
    for repeat in model.repeats(source.texts):
        if (
            repeat.kind in fates
            and len(repeat.rows) >= COMMON * len(source.texts)
            and len(tokenize(repeat.text)) >= FEWEST_WORDS
        ):
            quoted = excerpt(repeat.text.lstrip(".!?,;: "), QUOTED)
            rows = f"{len(repeat.rows):,} texts ({source.table.where(repeat.rows, most=3)})"
            notices.append(f"{rows} {fates.pop(repeat.kind)}: {quoted!r}.")
    return notices
