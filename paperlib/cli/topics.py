"""paperlib topics: find a file's topics, and each text's proportions of them."""

from pathlib import Path
from typing import Any

from paperlib.cli.destinations import check_destinations
from paperlib.cli.files import in_rows_of, introduce, notify, write_files
from paperlib.cli.groups import pool_small, read_groups, shares_file
from paperlib.cli.mean_shares import groups_summary, mean_shares
from paperlib.cli.proportions import Proportions
from paperlib.cli.topic_page import render_topics
from paperlib.cli.words import read_stop_words
from paperlib.text.tables import read_texts
from paperlib.text.vocabulary import stop_list
from paperlib.topics.estimator import MOST_TOPICS, HiddenWordTopics


def main(
    file: Path,
    output: Path,
    k: int,
    stop_words: Path | None,
    report: Path | None,
    by: list[str],
    shares: Path | None,
    save: Path | None,
    seed: int,
    device: str,
    overwrite: bool,
    **reading: Any,
) -> None:
    """Write the main topic and the proportions of every row of `file`, read with `read_texts`' keywords."""
    if not 2 <= k <= MOST_TOPICS:
        raise ValueError(f"-k must be from 2 to {MOST_TOPICS:,}, not {k:,}.")
    outputs = {"-o": output, "--report": report, "--save": save, "--shares": shares}
    check_destinations({"FILE": file, "--stop-words": stop_words}, outputs)
    ignored = [*stop_list("english"), *read_stop_words(stop_words)] if stop_words else "english"
    source = read_texts(file, **reading)
    introduce(source, outputs, overwrite)
    groups, by_name = read_groups(source.table, by)

    model = HiddenWordTopics(k, stop_words=ignored, device=device, random_state=seed)
    with in_rows_of(source.table) as doubts:
        model.fit(source.texts)
    model.text_columns_ = [source.table.names[column] for column in source.text_columns]
    found = Proportions.from_model(source, model)
    groups, about_groups = pool_small(groups, found.known)
    notify(about_groups)
    figures = mean_shares(found, groups)

    contents: dict[Path | None, Any] = {output: found.table(), save: model}
    if shares:
        contents[shares] = shares_file(shares, figures, by_name, source.table)
    if report:
        notices = source.notices + doubts + about_groups
        contents[report] = render_topics(found, model, figures if by else None, by_name, notices)
    write_files(contents, file)

    print(f"\n{found.summary()}")
    if by:
        print(f"\n{groups_summary(figures, by_name)}")
    print(f"\nWrote {', '.join(str(path) for path in outputs.values() if path)}")
