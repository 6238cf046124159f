"""What speaks for a column of the new pages being a given column of the old."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Evidence:
    """Each measure runs from 0 to 1."""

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
    def score(self) -> float:
        values = max(self.same, 0.9 * self.near, 0.6 * self.wording)
        total = 3 * values + 2.5 * self.label + 1.2 * self.shape + 0.8 * self.around + self.markup + self.is_topic
        return total * (0.6 + 0.4 * self.presence) - 2 * (self.is_frozen or self.is_stale)

    @property
    def grounds(self) -> str | None:
        """Why it may be taken, if it may. A likeness of shape or of place alone is not enough."""
        is_in_place = self.around >= 0.5 or self.is_in_slot
        if self.is_frozen or self.is_stale:
            return None
        if self.same >= 0.55 and (self.is_telling or self.label >= 0.4 or is_in_place or not self.is_relabelled):
            return "the same values" + " and label" * (self.label >= 0.85)
        if self.label >= 0.85 and self.presence > 0.3 and (self.shape >= 0.45 or self.near >= 0.25):
            return "the same label, and values of the same shape"
        if self.near >= 0.5 and self.shape >= 0.6 and (self.pairs > 1 or self.label >= 0.35 or is_in_place):
            return "nearly the same values"
        if self.label >= 0.3 and max(self.near, self.wording) >= 0.35 and self.shape >= 0.6 and self.presence > 0.3:
            return "a reworded label, and values in the same words"
        if self.shape < 0.6 or self.presence < 0.5:
            return None
        if self.label >= (0.42 if self.is_in_slot else 0.7) and (self.may_be_new or self.near >= 0.2):
            return "a reworded label, and values of the same shape"
        if self.is_topic and self.may_be_new:
            return "its echo in the page's title"
        if self.shape < 0.75 or not self.may_be_new or self.has_doubtful_ends:
            return None
        if self.is_relabelled:
            is_alike = self.has_sign or self.wording >= 0.4
            return (
                "a reworded label in the same place, and values of the same shape" if is_alike and is_in_place else None
            )
        hints = 0.5 * self.has_sign + 0.7 * self.is_one_of_few * self.shape
        is_alike = self.markup + self.around + self.wording + self.label + hints >= 0.85
        return "values of the same shape, in the same surroundings" if is_alike else None

    @property
    def is_circumstantial(self) -> bool:
        """Neither its values nor its label speak for it, and it has many competitors."""
        return self.label < 0.42 and self.same < 0.55 and self.near < 0.5 and not (self.is_topic or self.is_one_of_few)

    @property
    def is_suggestive(self) -> bool:
        is_candidate = self.may_be_new and self.shape >= 0.75 and (self.is_one_of_few or not self.is_relabelled)
        if is_candidate and not self.is_frozen:
            return True
        return not (self.is_frozen or self.is_stale) and (
            self.label >= (0.35 if self.is_in_slot or self.shape >= 0.4 else 0.7) or max(self.same, self.near) >= 0.35
        )
