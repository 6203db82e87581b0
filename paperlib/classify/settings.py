"""The classifier's tuned values, by the step that uses them, and the switches of its ablations."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    """One set of values serves every corpus."""

    # Repeats
    run: int = 8  # this many words in a row seldom recur by chance; a whole line counts at any length
    fewest_texts: int = 5  # a passage or a template is in at least this many texts...
    smallest_share: float = 0.002  # ...and in this share of them
    many_texts: int = 50  # make a template in which names vary too, if they have...
    fixed_words: int = 4  # ...this many words in common...
    most_names: int = 3  # ...and no more names than this
    passage_weight: float = 0.25  # what all of a text's passages count for, where a word counts for 1
    passage_mixing: float = 0.5  # the Dirichlet concentration of the classes of a telling passage's texts
    telling_odds: tuple[float, float] = (0.02, 4)  # that a passage tells: as a rule, and where others do
    heading_odds: float = 100  # that a short first line does
    telling_passages: float = 2.5  # with this many more that tell than that do not, all get the higher odds
    per_template: int = 5  # labelled texts of one template and class that are learned from

    # 1. Three views
    stem_length: int = 5
    few_texts: int = 100  # a smaller corpus cannot spare the words that only one text has
    few_terms: int = 1_000
    most_terms: int = 100_000
    gram_lengths: tuple[int, ...] = (2, 3, 4)
    dimensions: int = 100  # of each of a word's two vectors
    view_shares: tuple[float, float] = (0.7, 0.3)  # of those, in a text's
    words_with_vectors: int = 20_000
    contexts: int = 2_000
    long_text: int = 60  # in texts of more terms, the commonest words are style, not subject...
    common_words: int = 100  # ...and this many get no vector
    code_share: float = 0.05  # a number in this share of the texts, such as an error's, gets a vector

    # A pretrained encoder
    encoder_share: float = 0.8  # of a joined vector's squared length, until labels say otherwise
    pooled_texts: int = 5  # a reference is the mean of this many similar texts, and so no one text's vector
    neighbours: int = 3  # the nearest references, whose mean is added to a text's vector
    references_per_neighbour: int = 15  # a small corpus gets fewer, or they would come from other classes
    cosine_weight: float = 12  # about what turns a cosine to a centroid into a logit
    encoded_sharpness: float = 0.65  # of EM's responsibilities
    encoded_firmness: float = 0.3  # of the classes' sizes

    # Keywords and names
    description_labels: int = 2  # a class's description counts as this many labelled texts
    useful_names: float = 0.15  # unasked, names are used if they get this far from guessing to knowing
    agreements: tuple[float, float] = (0.5, 0.62)  # with the nearest name, for EM to have no say and its full
    nearest_share: float = 0.25  # of the blend of those two

    # 2. The anchor
    usual_labels: int = 5  # per class; weights that grow with the labels are given for this many
    penalty: float = 0.1
    term_weight: float = 0.4  # in the kernel, where the vectors have 1
    gram_weight: float = 0.8

    # 3. Class sizes
    refuted: float = 2  # a misfit of 1 is what chance gives; past this, the labels' own shares are doubted
    uneven: float = 0.45  # label counts with this coefficient of variation were not filled class by class
    size_steps: int = 20
    freedom: float = 12  # with this many labels per class, the texts and the estimate have an equal say

    # 4. EM
    rounds: int = 10
    mix: tuple[float, float, float] = (1.0, 2.0, 1.0)  # of the anchor, the topics and the centroids
    smoothing: float = 0.35
    shrinkage: float = 1.5  # added to each variance, where their mean is 1

    # 5. Hidden labels
    folds: int = 5
    check_rounds: int = 5  # of the runs of EM that hide labels
    check_texts: int = 5_000
    usual_weights: tuple[float, ...] = (0.3, 0.3, 0.3, 0.25, 0.25)  # the anchor's three views, and EM's two
    apart: float = 0.5  # how firmly the weights' ratios are held
    together: float = 2  # and their common factor
    unlikely: float = 0.7  # a label is doubtful below this share of an even chance
    lost: float = 0.14  # a class is lost if its recall is within this of guessing
    marked_share: float = 0.9  # words mark the classes if this share of the texts have just one of them
    marker_weight: float = 30

    # 6. Doubt. The least doubt about a text of some class is the sum of the first three.
    few_labels_doubt: float = 0.4  # over the class's labels
    mistake_doubt: float = 0.25  # times the square of its rate of mistakes
    single_doubt: float = 0.2  # times the share of labels alone in their class, a hint of classes with none
    most_doubt: float = 0.08
    doubted_range: float = 0.3  # a text with this much doubt of its own gets no more
    prior_labels: int = 10  # a class's rate of mistakes is drawn to the overall one as by this many labels
    tail: float = 3  # the tail's exponent is this over the rate of held-out mistakes
    core: float = 2  # a text counts for a class's centre by this power of its probability

    # Audits
    design_effect: float = 2  # the folds' models share labels, so the accuracy varies up to this much more
    copied_share: float = 0.1  # of the sample's size: so many too-easy labels outside it may be copies

    # Suggestions
    smallest_need: float = 0.01  # even a sure text may be of a class that has no label yet


TUNED = Tuning()


@dataclass(frozen=True)
class Steps:
    """Which parts of the method run. An ablation switches some off."""

    vectors: bool = True
    sizes: bool = True
    em: bool = True
    mix: tuple[float, float, float] = TUNED.mix
    held_out: bool = True  # whether hidden labels set the rules' weights
