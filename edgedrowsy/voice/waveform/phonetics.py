"""How each English phone is made. The paper only cites its map; this one is standard phonetics."""

import numpy as np
from numpy.typing import NDArray

SILENCE = "SIL"
_VOWELS = "AA AE AH AO AW AY EH ER EY IH IY OW OY UH UW"
_STOPS, _NASALS, _AFFRICATES = "P B T D K G", "M N NG", "CH JH"
_FRICATIVES, _APPROXIMANTS = "F V TH DH S Z SH ZH HH", "L R W Y"
_CONSONANTS = f"{_STOPS} {_NASALS} {_AFFRICATES} {_FRICATIVES} {_APPROXIMANTS}"

# For each category, its classes and their ARPAbet phones. A diphthong goes by its first vowel.
CATEGORIES = {
    "manner": {
        "vowel": _VOWELS,
        "stop": _STOPS,
        "nasal": _NASALS,
        "affricate": _AFFRICATES,
        "fricative": _FRICATIVES,
        "approximant": _APPROXIMANTS,
    },
    "place": {
        "bilabial": "P B M W",
        "labiodental": "F V",
        "dental": "TH DH",
        "alveolar": "T D N S Z L",
        "postalveolar": "SH ZH CH JH R Y",
        "velar": "K G NG",
        "glottal": "HH",
        "front": "IY IH EY EH AE",
        "central": "AH ER AY AW",
        "back": "AA AO OW OY UH UW",
    },
    "height": {
        "closed": f"{_STOPS} {_NASALS} {_AFFRICATES}",
        "narrow": _FRICATIVES,
        "high": f"IY IH UH UW {_APPROXIMANTS}",
        "mid": "EY EH AH ER OW AO OY",
        "low": "AE AA AW AY",
    },
    "vowel": {**{vowel: vowel for vowel in _VOWELS.split()}, "consonant": _CONSONANTS},
}


def class_count(category: str) -> int:
    return len(CATEGORIES[category]) + 1


def classes_of(phones: NDArray[np.str_], category: str) -> NDArray[np.int8]:
    """Class 0 is silence, and any noise that the aligner marks."""
    classes = np.zeros(len(phones), np.int8)
    for number, members in enumerate(CATEGORIES[category].values(), 1):
        classes[np.isin(phones, members.split())] = number
    return classes
