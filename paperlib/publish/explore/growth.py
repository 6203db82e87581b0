"""One document growing word by word, as the right prior, the wrong ones and a network read it."""

from typing import Any

import numpy as np
from matplotlib.colors import to_hex
from scipy import sparse

import paperlib
from paperlib.core.arrays import Array, Counts
from paperlib.experiments.recovery import clipped, recovered, total_variation
from paperlib.publish.comparison import OURS, PRIOR_NAMES
from paperlib.publish.display import PRIOR_COLOURS
from paperlib.publish.explore.figure import INK, Control, Figure, View, axis, points
from paperlib.synthetic import TopicModel, paper_model

TOPICS, WORDS, ALPHA, LENGTH = 8, 200, 3, 24


def word_by_word(seed: int = 0, device: str = "auto") -> Figure:
    """Train a network for each of four small models, and follow one new document of each."""
    rng = np.random.default_rng(seed)
    models = {
        name: paper_model(key, ALPHA, n_topics=TOPICS, n_words=WORDS, random_state=seed)
        for key, name in PRIOR_NAMES.items()
    }
    means = {}
    for name, model in models.items():
        proportions = model.prior.sample(1, rng)[0]
        prefixes = rng.multinomial(1, model.topics @ proportions, size=LENGTH).cumsum(axis=0)
        means[name] = {
            assumed: paperlib.posterior_mean(
                prefixes, model.topics, other.prior, tolerance=0.01, random_state=rng
            )
            for assumed, other in models.items()
        }
        means[name]["network"] = _network_means(model, prefixes, device, rng)
    return _figure(means)


def _network_means(model: TopicModel, counts: Array, device: str, rng: np.random.Generator) -> Array:
    def documents(n: int) -> Counts:  # of many lengths, since the network will be asked about short ones
        lengths, numbers = np.unique(np.geomspace(2, 2 * LENGTH, n).round().astype(int), return_counts=True)
        parts = [model.sample(k, rng, length=length)[0] for length, k in zip(lengths, numbers, strict=True)]
        return sparse.vstack(parts, format="csr")[rng.permutation(n)]

    seed = int(rng.integers(2**31))
    network = paperlib.ReconstructionModel(
        TOPICS, epochs=1, epoch_size=100_000, device=device, random_state=seed, verbose=False
    )
    return clipped(recovered(network.fit(documents).predict_words(counts), model.topics))


def _figure(means: dict[str, dict[str, Array]]) -> Figure:
    """`means[true prior][method]` has a row for each length of the document."""
    lengths, colours = np.arange(1, LENGTH + 1), PRIOR_COLOURS | {"network": OURS}
    layout = {
        "xaxis": axis("topic", dtick=1),
        "yaxis": axis("posterior mean", domain=[0.56, 1], rangemode="tozero"),
        "xaxis2": axis("words read", anchor="y2", range=[0.5, LENGTH + 0.5], showgrid=False),
        "yaxis2": axis("total variation", anchor="x2", domain=[0, 0.4], rangemode="tozero"),
    }

    def view(prior: str, length: int) -> View:
        truth, data = means[prior][prior], list[dict[str, Any]]()
        errors = {name: total_variation(mean, truth) for name, mean in means[prior].items() if name != prior}
        for name in sorted(errors, key="network".__ne__):
            colour = to_hex(colours[name])
            bars = {"type": "bar", "name": name, "legendgroup": name, "y": means[prior][name][length - 1]}
            stripes = {"shape": "/" if name == "network" else "", "size": 5, "solidity": 0.7}
            data.append(bars | {"marker": {"color": colour, "pattern": stripes}})
            curve = {"mode": "lines", "xaxis": "x2", "yaxis": "y2", "showlegend": False, "legendgroup": name}
            curve["line"] = {"color": colour, "width": 4 if name == "network" else 1.5}
            data.append(points((lengths, errors[name]), colour, name) | curve)
        ends = (np.arange(TOPICS)[:, None] + [-0.43, 0.43, np.nan]).ravel()
        data.append(points((ends, truth[length - 1].repeat(3)), INK, f"truth ({prior})") | {"mode": "lines"})
        now = {"type": "line", "xref": "x2", "yref": "y2 domain", "line": {"color": INK, "dash": "dot"}}
        shapes = {"shapes": [now | {"x0": length, "x1": length, "y0": 0, "y1": 1}]}
        listed = ", ".join(f"{name} {values[length - 1]:.2f}" for name, values in errors.items())
        return View(data, layout | shapes, f"Total variation from the truth: {listed}.")

    return Figure(
        [Control("True prior", list(means), 2), Control("Words read", lengths.tolist(), 3, slider=True)],
        view,
        "Above, a good estimate’s bars reach the dashes, which are the posterior mean under the true prior. "
        f"Below, each estimate’s distance from them. The models are small ({TOPICS} topics, {WORDS} words, "
        f"α = {ALPHA}), posteriors are sampled to within 0.01, and each network has just had a few "
        f"seconds of training on documents of 2 to {2 * LENGTH} words. "
        "One document is an example, not a score.",
        "Bars of four estimates of each topic’s share, over curves of their errors as the document grows.",
        height=460,
    )
