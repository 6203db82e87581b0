"""Draw the README's picture from the book's records: python book/overview.py"""

from pathlib import Path

import matplotlib.pyplot as plt
import seaborn as sns

from paperlib.publish.comparison import PRIOR_NAMES
from paperlib.publish.display import PALETTE, PRIOR_COLOURS, set_style
from paperlib.publish.verdicts import read_rows

book = Path(__file__).parent
_, evidence = read_rows(book, book / "results")
set_style()
_, (left, right) = plt.subplots(1, 2, figsize=(9, 3.5), width_ratios=[2, 3])

errors = evidence.value("table_1").assign(documents=lambda cells: cells["prior"].map(PRIOR_NAMES))
kinds = {"hue": "documents", "style": "documents", "hue_order": PRIOR_COLOURS, "style_order": PRIOR_COLOURS}
sns.scatterplot(errors, x="value_theirs", y="value", palette=PRIOR_COLOURS, s=45, ax=left, **kinds)
sns.move_legend(left, "upper left", frameon=True)
left.axline((0, 0), slope=1, color="0.5", linewidth=0.8)
left.text(0.11, 0.114, "equal", color="0.4", ha="right")
left.set(xlim=(0, 0.15), ylim=(0, 0.15), xlabel="the paper's error", ylabel="our network's error")
left.set_title("Recovering the topic posterior (Table 1)")

methods = {
    "TopicClassifier (ours)": ("classifier", 3, "o"),
    "KDSTM": ("cells(accuracies, 'KDSTM', ['corpus'])", 0, "s"),
    "EM naive Bayes": ("naive_bayes", 2, "^"),
    "pretrained MiniLM": ("minilm", 7, "D"),
}
for name, (expression, colour, marker) in methods.items():
    cells = evidence.value(expression).sort_values("value")
    style = {"color": PALETTE[colour], "marker": marker, "alpha": 0.85}
    right.scatter(100 * cells["value"], cells["corpus"], label=name, **style)
right.set(xlabel="accuracy (%)", title="Classifying from five labels per class")
right.grid(axis="y", alpha=0.4)
right.legend(loc="center left", bbox_to_anchor=(1, 0.5), handletextpad=0)
plt.savefig(book / "overview.png", dpi=130)
