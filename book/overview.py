"""Write the README's findings and draw its picture, from the book's records: python book/overview.py"""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import seaborn as sns

from paperlib.core.files import atomic_write
from paperlib.publish.comparison import PRIOR_NAMES
from paperlib.publish.display import COLOURS, PALETTE, set_style
from paperlib.publish.results import Results
from paperlib.publish.shared import shared_cells
from paperlib.publish.site.summaries import Summaries

book = Path(__file__).parent
results = Results(book / "results")


def quoted(directive: re.Match[str]) -> str:
    """Return a finding's sentences."""
    return Summaries(book.parent).finding(directive[1])


if (readme := book.parent / "README.md").exists():  # an unpacked book has none
    front = re.sub(r"```\{finding\} (.+)\s+```", quoted, (book / "index.md").read_text("utf-8"))
    front = re.sub(r"\(\.\./([^)#]+)[^)]*\)", r"(\1)", front)  # links that work from the README
    if "Not recorded" in front:
        raise SystemExit("The records lack the runs behind a finding. The front page says which.")
    cells = re.findall(r"^\* - (.+)\n  - (.+)\n  - (.+)\n  - (.+)", front, re.MULTILINE)
    rows = [f"| {' | '.join(row)} |" for row in [cells[0], ["---"] * 4, *cells[1:]]]
    ours = re.findall(r"^- .+", front.partition("\n## The papers")[0], re.MULTILINE)
    text = readme.read_text("utf-8")
    section = text.partition("## Findings")[2].partition("\n## ")[0]
    with atomic_write(readme) as file:
        file.write(text.replace(section, "\n".join(["\n", *rows, "\nOurs:\n", *ours, ""])).encode())

set_style()
_, (left, right) = plt.subplots(1, 2, figsize=(9, 3.5), width_ratios=[2, 3])

table_1 = shared_cells("ssl/table_1", book.parent).names["table_1"]
errors = table_1(results).assign(documents=lambda cells: cells["prior"].map(PRIOR_NAMES))
priors = list(PRIOR_NAMES.values())
kinds = {"hue": "documents", "style": "documents", "hue_order": priors, "style_order": priors}
sns.scatterplot(errors, x="value_theirs", y="value", palette=COLOURS, s=45, ax=left, **kinds)
sns.move_legend(left, "upper left", frameon=True)
left.axline((0, 0), slope=1, color="0.5", linewidth=0.8)
left.text(0.135, 0.139, "equal", color="0.4", ha="right")
left.set(xlim=(0, 0.15), ylim=(0, 0.15), xlabel="the paper's error", ylabel="our network's error")
left.set_title("Our network and Table 1")

methods = {
    "TopicClassifier (ours)": ("TopicClassifier", 3, "o"),
    "KDSTM": ("KDSTM", 0, "s"),
    "EM naive Bayes": ("EM naive Bayes", 2, "^"),
    "n-gram regression": ("n-gram regression", 7, "D"),
}
five_labels = shared_cells("beyond/twelve_corpora", book.parent).names["five_label_accuracies"]
accuracies = 100 * five_labels(results).sort_values("TopicClassifier")
accuracies = accuracies.reindex(columns=[column for column, _, _ in methods.values()])
for name, (column, colour, marker) in methods.items():
    style = {"color": PALETTE[colour], "marker": marker, "alpha": 0.85}
    right.scatter(accuracies[column], accuracies.index, label=name, **style)
right.set(xlabel="accuracy (%)", title="Classifying from five labels per class")
right.grid(axis="y", alpha=0.4)
right.legend(loc="center left", bbox_to_anchor=(1, 0.5), handletextpad=0)
plt.savefig(book / "overview.png", dpi=130)
