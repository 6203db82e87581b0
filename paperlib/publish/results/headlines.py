"""The findings on the front page and in the README: a sentence in Markdown, and whether it is borne out."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from paperlib.publish.results import (
    ablations,
    ag_news,
    classifier,
    fitted_priors,
    kdstm_experiments,
    no_labels,
    random_landmarks,
    synthetic,
    theory,
    word_order,
)
from paperlib.publish.results.cells import count, mean_ratio
from paperlib.publish.results.records import NotRecorded, Results, where
from paperlib.publish.results.verdicts import Verdict

NEGLIGIBLE = 0.005  # a gain in accuracy of under half a point
KDSTM_VERSIONS = {
    "paper": "As printed, with 50 epochs and a random start",
    "cpu": "With 10 epochs and our k-means start",
}


def theorems(results: Results) -> tuple[str, bool]:
    verdicts = theory.theorem_3(results)[0], theory.theorem_5(results)[0]
    return (
        "Its [main theorem](../notebooks/ssl/reconstruction.py) holds. Its "
        "[contrastive theorem](../notebooks/ssl/contrastive.py) is false as printed, and we repair it."
    ), verdicts == (Verdict.REPRODUCED, Verdict.CORRECTED)


def recovery(results: Results) -> tuple[str, bool]:
    errors = synthetic.table_1(results)
    beats_wrong = synthetic.against_wrong(results)["lower"].all()
    aligned = synthetic.aligned_against_paper(results)["lower"]
    narrow = synthetic.table_1(replace(results, profile="cpu", as_printed=True))
    full_size = ""
    with suppress(NotRecorded):
        cells = ablations.against_paper(replace(results, profile="paper"), "C.5")
        cell = cells.loc[cells["value_theirs"].idxmin()]  # the one that the paper did best with
        full_size = (
            f" At full size, its {cell['method']} {cell['width']}×{cell['depth']} network has "
            f"[an error of {cell['value']:.3f}](../notebooks/ssl/ablations.py#tables-c5-to-c8), against "
            f"the paper's {cell['value_theirs']:.3f}."
        )
        deep = where(cells, method="plain", depth=6).iloc[0]
        full_size += (
            f" Six layers with no residual connections have {deep['value']:.3f}, against its "
            f"{deep['value_theirs']:.3f}."
        )
    return (
        f"On our reconstruction of its data, its own networks, much narrowed, have {mean_ratio(narrow):.1f} "
        f"times the error of [its Table 1](../notebooks/ssl/synthetic.py#table-1).{full_size} A small "
        f"network of our own design beats Table 1 in {count(errors['lower'])} cells, and the paper's "
        "wrong priors too. But a wrong prior that is told which topics occur together also beats Table 1, in "
        f"{count(aligned)} cells with such topics."
    ), errors["lower"].all() and beats_wrong and aligned.mean() > 0.5


def real_text(results: Results) -> tuple[str, bool]:
    runs = ag_news.figure_2_runs(results)
    narrow = ag_news.accuracy(runs, "paper recipe")["value"].item()
    cell = ag_news.against_paper(runs, "reconstruction").iloc[0]
    return (
        "[On AG News](../notebooks/ssl/ag_news.py) with 4,000 labels, its recipe at 1/32 of the width "
        f"reaches {narrow:.1%}, against the paper's {cell['value_theirs']:.1%}. Our own recipe reaches "
        f"{cell['value']:.1%}. Both have 63% of its training texts."
    ), cell["higher"]


def kdstm(results: Results) -> tuple[str, bool]:
    compared = kdstm_experiments.compared(results)
    scores = where(kdstm_experiments.comparison(compared), measure="accuracy")
    own, rival = (kdstm_experiments.accuracy(scores, name, "ag_news") for name in ("KDSTM", "EM naive Bayes"))
    distilled = kdstm_experiments.lead(scores, "KDSTM, no distillation")["value"]
    behind = where(kdstm_experiments.lead(scores, "EM naive Bayes"), corpus="ag_news")["lower"].item()
    text = (
        f"{KDSTM_VERSIONS[compared.profile]}, [it reaches {own:.1%}](../notebooks/kdstm/experiments.py) on "
        f"AG News, where EM naive Bayes, an older method, reaches {rival:.1%}. Distillation adds at most "
        f"{100 * distilled.max():.1f} points on any corpus."
    )
    if compared.profile == "paper":
        with suppress(NotRecorded):
            short = kdstm_experiments.comparison(replace(results, profile="cpu"))
            ours = kdstm_experiments.accuracy(short, "KDSTM", "ag_news")
            text += f" {KDSTM_VERSIONS['cpu']}, KDSTM reaches {ours:.1%}."
    return text, (distilled < NEGLIGIBLE).all() and behind


def own_classifier(results: Results) -> tuple[str, bool]:
    scores = classifier.accuracies(results).drop(columns=["KDSTM", "largest class"], errors="ignore")
    ours = scores.pop(classifier.OURS)
    best = scores.max(axis=1)
    text = (
        "From five labels per class, [our own classifier](../notebooks/beyond/your_corpus.py) averages "
        f"{ours.mean():.1%} on the {len(ours)} corpora that it was designed on, against {best.mean():.1%} "
        f"for the best tf-idf baseline on each. On {ours.idxmin()} it gets only {ours.min():.0%}."
    )
    with suppress(NotRecorded):
        sampled = no_labels.without(no_labels.five_labels(results), no_labels.UNKNOWN_LANGUAGE)
        text += (
            f" On samples of {len(sampled)} of them, [a pretrained "
            "encoder](../notebooks/beyond/no_labels.py), which also reads the classes' names, takes it "
            f"from {sampled['no encoder'].mean():.1%} to {sampled['encoder'].mean():.1%}."
        )
    return text, ours.mean() > best.mean()


def order(results: Results) -> tuple[str, bool]:
    errors = where(word_order.memory(results).reset_index(), stay=word_order.STAY).mean()
    return (
        "[Does one objective survive word order?](../notebooks/beyond/word_order.py) Yes, and we prove it. "
        + word_order.headline(results)
    ), errors["filter"] < errors[word_order.FLOOR]


def priors(results: Results) -> tuple[str, bool]:
    duels = fitted_priors.duels(fitted_priors.whole(results), [*fitted_priors.GENERAL, fitted_priors.RIGHT])
    return (
        "[Is self-supervision better than fitting the prior?](../notebooks/beyond/fitted_priors.py) "
        f"Sometimes. {fitted_priors.headline(results)}"
    ), duels["wins"].any() and duels["loses"].any()


def landmarks(results: Results) -> tuple[str, bool]:
    counts = random_landmarks.tightness(results)
    return (
        "[How many random landmarks are enough?](../notebooks/beyond/random_landmarks.py) Landmarks are the "
        "texts of t words with which the contrastive network compares a document. "
        + random_landmarks.headline(results)
    ), (counts["fine"] >= counts["needed"]).all()


HEADLINES: dict[str, Callable[[Results], tuple[str, bool]]] = {
    headline.__name__: headline
    for headline in (theorems, recovery, real_text, kdstm, own_classifier, order, priors, landmarks)
}
