"""Scores the features of a pair of columns, and decides whether the new one may be taken for the old."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Evidence:
    """The features of an old column and a new one, as features.py measures them. Shares run from 0 to 1."""

    same: float  # Old values that stand here, in the paired scope.
    near: float  # The words, and roughly the figures, that paired values share.
    wording: float  # The words, such as units, that any old and new value share.
    label: float
    shape: float
    around: float
    markup: float
    presence: float  # How often it has a value, against how often the old column had.
    pairs: int
    is_telling: bool  # The same values could hardly be chance.
    is_relabelled: bool  # Both have a label, and not the same.
    is_in_slot: bool  # Beside the same other labels.
    is_one_of_few: bool  # So little else is there that it can be told by elimination.
    has_sign: bool  # The values share a sign, such as a currency's.
    is_topic: bool  # The page's title repeats both.
    is_stale: bool  # Its values are not ours, and were on the old pages already.
    may_be_new: bool  # The old values may all have been replaced.
    has_doubtful_ends: bool  # Words were cut out of a longer text, or would have to be joined from several.
    is_frozen: bool  # It says one thing everywhere, where the old values varied.

    @property
    def is_ruled_out(self) -> bool:
        return self.is_frozen or self.is_stale

    @property
    def is_in_place(self) -> bool:
        return self.around >= 0.5 or self.is_in_slot

    @property
    def score(self) -> float:
        values = max(self.same, 0.9 * self.near, 0.6 * self.wording)
        total = 3 * values + 2.5 * self.label + 1.2 * self.shape + 0.8 * self.around + self.markup
        if self.is_topic:
            total += 1
        total *= 0.6 + 0.4 * self.presence
        return total - 2 if self.is_ruled_out else total

    @property
    def grounds(self) -> str | None:
        """The code of the reason why the column may be taken, or None. A likeness of shape alone is not enough."""
        return None if self.is_ruled_out else self._grounds_in_content() or self._grounds_in_setting()

    def _grounds_in_content(self) -> str | None:
        if self.same >= 0.55 and (self.is_telling or self.label >= 0.4 or self.is_in_place or not self.is_relabelled):
            return "same_values_and_label" if self.label >= 0.85 else "same_values"
        if self.label >= 0.85 and self.presence > 0.3 and (self.shape >= 0.45 or self.near >= 0.25):
            return "same_label"
        if self.shape < 0.6:
            return None
        if self.near >= 0.5 and (self.pairs > 1 or self.label >= 0.35 or self.is_in_place):
            return "near_values"
        if self.label >= 0.3 and max(self.near, self.wording) >= 0.35 and self.presence > 0.3:
            return "like_label_and_words"
        return None

    def _grounds_in_setting(self) -> str | None:
        if self.shape < 0.6 or self.presence < 0.5:
            return None
        if self.label >= (0.42 if self.is_in_slot else 0.7) and (self.may_be_new or self.near >= 0.2):
            return "like_label_and_shape"
        if self.is_topic and self.may_be_new:
            return "echo_in_title"
        if self.shape < 0.75 or not self.may_be_new or self.has_doubtful_ends:
            return None
        if self.is_relabelled:
            return "like_label_in_place" if self.is_in_place and (self.has_sign or self.wording >= 0.4) else None
        hints = (0.5 if self.has_sign else 0) + (0.7 * self.shape if self.is_one_of_few else 0)
        return "same_surroundings" if self.markup + self.around + self.wording + self.label + hints >= 0.85 else None

    @property
    def is_circumstantial(self) -> bool:
        """Whether the column has many competitors, and neither its values nor its label speak for it."""
        return self.label < 0.42 and self.same < 0.55 and self.near < 0.5 and not (self.is_topic or self.is_one_of_few)

    @property
    def is_suggestive(self) -> bool:
        """Whether the column is like enough to be named as a doubt, if it is not taken."""
        if self.is_frozen:
            return False
        if self.may_be_new and self.shape >= 0.75 and (self.is_one_of_few or not self.is_relabelled):
            return True
        has_like_label = self.label >= (0.35 if self.is_in_slot or self.shape >= 0.4 else 0.7)
        return not self.is_stale and (has_like_label or max(self.same, self.near) >= 0.35)
