"""The tuned values of `HiddenWordTopics`."""

from dataclasses import dataclass, replace
from typing import Self


@dataclass(frozen=True)
class Settings:
    """One set for every corpus, chosen on `completion(corpus, tuning=True)` and on generated documents.

    Neither has a reported text.
    """

    start_words: int = 2000  # the commonest, among which the start counts pairs
    start_steps: int = 70
    sweeps: int = 40
    smoothing: float = 0.45  # a word's mean extra count in a topic, times √K
    floor: float = 0.5  # what counting adds to a document, over all topics
    first_floor: float = 10.0  # from which that falls, so that documents do not settle on topics too early
    reading_sweeps: int = 5  # over one document, before the network reads it
    width: int = 32
    depth: int = 2
    steps: float = 330
    least_steps: float = 150
    least_passes: float = 8
    most_passes: float = 40
    batch_places: int = 16_000
    learning_rate: float = 0.012
    warm_up: float = 0.2  # the share of the steps before the network's answers are counted
    spread_steps: int = 100
    spread_places: int = 120_000  # times K
    spread_share: float = 0.25
    spread_rate: float = 0.1
    most_shares: int = 200_000_000  # kept at once: 800 MB. Further documents are counted once, and let go.

    def times(self, effort: float) -> Self:
        """Return the settings that train `effort` times as long."""
        return replace(
            self,
            sweeps=max(round(effort * self.sweeps), 1),
            steps=effort * self.steps,
            least_steps=effort * self.least_steps,
            least_passes=effort * self.least_passes,
            most_passes=effort * self.most_passes,
            spread_steps=10 * max(round(effort * self.spread_steps / 10), 1),
        )
