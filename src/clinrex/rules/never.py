"""What a value is not, until labels or a variable's declaration say that it can be."""

NEVER_A_VALUE = [
    [
        *("a date", "a clock time", "a duration", "an age", "a list number", "a code", "a frequency"),
        *("a part of a sum", "a reference range", "a change", "the second of a ratio"),
        *("a sum", "a grade", "the name of a scan", "of another specimen"),
    ],
    ["negated", "hypothetical", "about another person", "a general statement", "unticked"],
]
"""Each list becomes one `it is` rule."""
