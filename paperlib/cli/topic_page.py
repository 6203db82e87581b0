"""One offline HTML page about a file's topics or themes, in which its texts can be searched and read."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from paperlib.classify.discovery import Themes
from paperlib.cli.files import notify
from paperlib.cli.mean_shares import COVERS, by_topic
from paperlib.cli.proportions import Proportions, about_unknown, topic_names
from paperlib.cli.report import (
    EXCERPT,
    GROUPS,
    TYPICAL,
    group_name,
    is_hidden,
    masked,
    quoted,
    render_page,
    whole,
)
from paperlib.cli.words import word_finder
from paperlib.core.arrays import Array
from paperlib.core.progress import progress
from paperlib.text.tables import TextFile
from paperlib.text.tokens import tokenize
from paperlib.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from paperlib.topics.estimator import HiddenWordTopics

MOST_CHARACTERS = 25_000_000  # of the texts on a page; a longer file is sampled
ROW_CHARACTERS = 50  # what a text adds to the page beside its own
CANDIDATES = 200  # for a topic's typical texts
PRESENT = 0.1  # a text has a topic if this share of it does
PAIRS, FEWEST_TOGETHER = 10, 5  # pairs of topics that are shown, and texts that such a pair needs
BEYOND_CHANCE = 3  # standard deviations
EXAMPLE_LENGTH = 2 * EXCERPT  # characters that the coloured example has at most, if such a text exists
FEW_GROUPS = 8  # with more, only the first topic's table starts unfolded
GOLDEN_ANGLE = 137.5  # between the hues of consecutive topics


def render_topics(
    found: Proportions,
    model: "HiddenWordTopics",
    figures: pd.DataFrame | None,
    by: str,
    notices: Sequence[str],
) -> str:
    """Return the page for `topics`. A word has the colour of the topic that most likely gave it."""

    def mixture(row: int) -> list[tuple[int, int]]:
        values = found.values[row]
        present = np.flatnonzero(values >= min(PRESENT, values.max()))
        return [(int(k), round(100 * values[k])) for k in sorted(present, key=lambda k: -values[k])]

    groups, about_groups = ([], []) if figures is None else by_topic(figures, GROUPS)
    return _render(
        found.source,
        kind="topic",
        main=found.main,
        words=found.words,
        shares=found.shares,
        typical=[_typical(found, topic) for topic in range(len(found.words))],
        vocabulary=Vocabulary(model.words_),
        topics_of=lambda row, words: (model.components_[:, words].T * found.values[row]).argmax(axis=1),
        mixture=mixture,
        pairs=pairs_together(found.values[found.known]),
        present=PRESENT,
        by=by,
        groups=[part.assign(group=part["group"].map(group_name)).to_dict("records") for part in groups],
        about_groups=[COVERS, *about_groups],
        few_groups=FEW_GROUPS,
        notices=notices,
    )


def render_themes(source: TextFile, themes: Themes) -> str:
    """Return the page for `discover`. A top word has its theme's colour, and the text's own theme wins."""
    tokens = [set(tokenize(" ".join(words))) for words in themes.words]
    vocabulary = Vocabulary(sorted(set(chain(*tokens))))
    lists = np.array([[word in own for own in tokens] for word in vocabulary.words]).reshape(-1, len(tokens))
    main = themes.assignments
    return _render(
        source,
        kind="theme",
        main=main,
        words=themes.words,
        shares=themes.sizes / themes.sizes.sum(),
        typical=themes.example_rows,
        vocabulary=vocabulary,
        topics_of=lambda row, words: np.where(
            lists[words, main[row]], main[row], lists[words].argmax(axis=1)
        ),
        mixture=lambda row: [(int(main[row]), 100)],
        groups=[],
        notices=source.notices,
    )


def pairs_together(values: Array) -> list[tuple[int, int, int, float]]:
    """Return pairs of topics that clearly share texts beyond chance: how many, and how many times chance."""
    has = (values >= PRESENT).astype(np.float32)
    together, rates = has.T @ has, has.mean(axis=0)
    expected = len(has) * np.outer(rates, rates)
    excess = (together - expected) / np.sqrt(np.maximum(expected * np.outer(1 - rates, 1 - rates), 1))
    pairs = np.argwhere(np.triu((together >= FEWEST_TOGETHER) & (excess > BEYOND_CHANCE), 1)).tolist()
    found = [(a, b, int(together[a, b]), float(together[a, b] / expected[a, b])) for a, b in pairs]
    return sorted(found, key=lambda pair: -excess[pair[:2]])[:PAIRS]


def _typical(found: Proportions, topic: int) -> list[int]:
    """Return different texts that have much of their main `topic`, and many of its top words.

    The proportion alone would choose short texts of a few rare words.
    """
    shares, top = found.values[:, topic], set(found.words[topic])
    members = np.flatnonzero(found.main == topic)
    candidates = members[np.argsort(-shares[members], kind="stable")[:CANDIDATES]].tolist()

    def merit(row: int) -> float:
        return shares[row] * len(top.intersection(tokenize(found.source.texts[row][:EXCERPT])))

    first: dict[str, int] = {}
    for row in sorted(candidates, key=merit, reverse=True):
        if not is_hidden(found.source, row):
            first.setdefault(found.source.texts[row][:EXCERPT], row)
        if len(first) == TYPICAL:
            break
    return list(first.values())


def _render(
    source: TextFile,
    kind: str,
    main: Array,
    words: list[list[str]],
    shares: Array,
    typical: list[list[int]],
    vocabulary: Vocabulary,
    topics_of: Callable[[int, list[int]], Array],
    mixture: Callable[[int], list[tuple[int, int]]],
    **values: Any,
) -> str:
    """Fill in the page. `topics_of` gives a topic to each of a row's words, as numbered in `vocabulary`.

    `mixture` gives a row's topics and their percentages, the largest first.
    """
    rows, searched = _searched(source, [*chain(*typical)])
    find = word_finder(vocabulary)
    texts = []
    for row in progress(rows, "Writing the page"):
        text = whole(source.texts[row])
        places = find(text) if main[row] >= 0 else []
        topics = topics_of(row, [word for _, _, word in places]).tolist() if places else []
        own = mixture(row) if main[row] >= 0 else []
        texts.append((source.table.number(row), own, *_cut(text, places, topics)))
    sizes = np.bincount(main[main >= 0], minlength=len(words))
    described = [
        {
            "name": masked(name),
            "hue": round((250 + topic * GOLDEN_ANGLE) % 360),
            "share": shares[topic],
            "size": sizes[topic],
            "words": [*map(masked, words[topic])],
            "typical": [quoted(source, row) for row in typical[topic] if not is_hidden(source, row)],
        }
        for topic, name in enumerate(topic_names(words))
    ]
    return render_page(
        "topic_page.html",
        name=source.table.path.name,
        unit=source.table.unit.capitalize(),
        kind=kind,
        total=sizes.sum(),
        unknown=about_unknown(source, main, kind),
        topics=described,
        searched=searched,
        texts=texts,
        example=max(texts, key=_as_example)[0] if texts else None,
        **values,
    )


def _searched(source: TextFile, needed: list[int]) -> tuple[list[int], str]:
    """Return the rows whose texts the page holds, which include any `needed`, and a sentence that says so."""
    filled = [row for row, text in enumerate(source.texts) if text.strip()]
    shown = [row for row in filled if not is_hidden(source, row)]
    order = np.random.default_rng(0).permutation(shown)
    fits = np.cumsum([len(source.texts[row]) + ROW_CHARACTERS for row in order]) <= MOST_CHARACTERS
    rows = sorted({*order[fits].tolist(), *set(needed).intersection(shown)})
    which = f"all {len(rows):,} texts"
    if len(rows) < len(shown):
        which = f"a sample of {len(rows):,} of the {len(shown):,} texts"
        notify([f"The file is too long for one page, so the report's search covers only {which}."])
    if hidden := len(filled) - len(shown):
        which += f" that are not hidden (the workbook hides {hidden:,})"
    return rows, which


def _cut(text: str, places: list[tuple[int, int, int]], topics: list[int]) -> tuple[list[str], list[int]]:
    """Cut `text` into plain and coloured parts by turns. Neighbours with one topic share a part."""
    edges: list[int] = [0]
    kept: list[int] = []
    for (start, end, _), topic in zip(places, topics, strict=True):
        if kept and kept[-1] == topic and text[edges[-1] : start] in ("", " "):
            edges[-1] = end
        else:
            edges += [start, end]
            kept.append(topic)
    return [text[start:end] for start, end in zip(edges, [*edges[1:], len(text)], strict=True)], kept


def _as_example(text: tuple[int, list[tuple[int, int]], list[str], list[int]]) -> tuple[bool, int]:
    """Prefer a short text with many words of its second commonest topic."""
    _, _, parts, topics = text
    counts = sorted(map(topics.count, set(topics))) if sum(map(len, parts)) <= EXAMPLE_LENGTH else []
    return bool(counts), counts[-2] if len(counts) > 1 else 0
