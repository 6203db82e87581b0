"""The tiny models that the chapters share: small enough to enumerate every document."""

import numpy as np

from paperlib.synthetic import CTM, LDA, PAM, Pure, TopicModel

#: Their topic matrix, of four words and three topics.
TOPICS = np.array([[0.6, 0.1, 0.1], [0.2, 0.6, 0.1], [0.1, 0.2, 0.3], [0.1, 0.1, 0.5]])
#: Their CTM prior, before it is put on a grid.
CORRELATED = CTM(np.zeros(3), np.array([[2, 0, 1.8], [0, 2, 0], [1.8, 0, 2]]))


def tiny_models() -> dict[str, TopicModel]:
    """Return one model of three topics and four words for each family. CTM's prior is a quadrature rule."""
    priors = {
        "Pure": Pure(3),
        "LDA": LDA([0.5, 0.5, 0.5]),
        "CTM": CORRELATED.quadrature(nodes=24),
        "PAM": PAM([[0, 1], [2]], outer=0.5, inner=5),
    }
    return {name: TopicModel(TOPICS, prior) for name, prior in priors.items()}
