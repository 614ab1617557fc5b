"""The numbers that a problem implies without stating them: the 60 of minutes and hours, the 2 of `twice`."""

import re
from fractions import Fraction
from functools import lru_cache

_CUES = {
    2: r"half|halves|twice|doubl|\bpairs?\b|\bboth\b|couple|round[- ]trip|back and forth|to and from|every other|"
    r"average|perimeter|triang|square|\bpints?\b",
    3: r"tripl|thrice|third|\bcub|yards?\b.*\bf[oe]+t\b|\bf[oe]+t\b.*yards?\b|average|triang",
    4: r"quadrupl|quarter|fourth|square|week.*month|month.*week|\bquarts?\b|\blegs\b|\b(?:wheels|tires)\b",
    5: r"fifth|weekday|nickel|monday (?:to|through) friday",
    7: r"week",
    10: r"tenth|decade|\bdimes?\b|millimet",
    12: r"dozen|month.*(?:year|annual)|(?:year|annual).*month|inch.*\bf[oe]+t\b|\bf[oe]+t\b.*inch",
    16: r"ounce.*pound|pound.*ounce",
    24: r"hour.*\bday|\bday.*hour",
    30: r"\bda(?:y|ily).*month|month.*\bda(?:y|ily)",
    52: r"week.*year|year.*week",
    60: r"minute.*(?:hour|second|mph)|(?:hour|second|mph).*minute",
    100: r"%|percent|\bcents?\b|centimet|\bcm\b|centur|penn(?:y|ies)",
    365: r"\bda(?:y|ily).*year|year.*\bda(?:y|ily)",
    1000: r"\bkilo|\bk[mg]\b|millilit|\bml\b",
}
_PATTERNS = {Fraction(value): re.compile(cue, re.IGNORECASE | re.DOTALL) for value, cue in _CUES.items()}
_READ = 2000
"""Characters of a problem. A cue of two words takes quadratic time."""


@lru_cache(maxsize=4096)
def implied(question: str) -> tuple[Fraction, ...]:
    return tuple(value for value, cue in _PATTERNS.items() if cue.search(question[-_READ:]))
