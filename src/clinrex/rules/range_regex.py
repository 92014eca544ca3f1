"""`text.numbers.token_size` as a regex, for a rule's `{number ≥ 30}`."""

_THOUSANDS = r"[1-9]\d{0,2}(?>[.,]\d{3})++(?![.,]?\d)"

HAS_A_SIZE = rf"(?={_THOUSANDS}|\d++(?>[.,]\d++)?+(?![.,]\d))"


def at_least(cut: str) -> str:
    """A regex that matches at the start of every number token of this size or more."""
    whole, _, fraction = cut.partition(".")
    whole = whole.lstrip("0")
    decimal = rf"0*+(?:{_more_than(whole, '')}|{whole}{_fraction_from(fraction)})"
    grouped = _more_than(whole if fraction else str(int(whole or 1) - 1).lstrip("0"), "[.,]?")
    return rf"(?:(?={_THOUSANDS})(?:{grouped})|(?!{_THOUSANDS}){decimal})"


def over(cut: str) -> str:
    """The same, without the size itself."""
    whole, _, fraction = cut.partition(".")
    whole = whole.lstrip("0")
    higher = "|".join([rf"{fraction}0*+[1-9]", *_higher_fractions(fraction)])
    decimal = rf"0*+(?:{_more_than(whole, '')}|{whole}[.,](?:{higher}))"
    return rf"(?:(?={_THOUSANDS})(?:{_more_than(whole, '[.,]?')})|(?!{_THOUSANDS}){decimal})"


def _more_than(whole: str, mark: str) -> str:
    """Digits that stand for more than `whole`: more of them, or as many with one that is higher."""
    digit = rf"(?:\d{mark})" if mark else r"\d"
    options = [f"{digit}{{{len(whole) + 1}}}"]
    for at, value in enumerate(whole):
        if value != "9":
            same = "".join(each + mark for each in whole[:at])
            options.append(f"{same}[{int(value) + 1}-9]{mark}{digit}{{{len(whole) - at - 1}}}")
    return "|".join(options)


def _fraction_from(fraction: str) -> str:
    return f"[.,](?:{'|'.join([fraction, *_higher_fractions(fraction)])})" if fraction else ""


def _higher_fractions(fraction: str) -> list[str]:
    return [f"{fraction[:at]}[{int(value) + 1}-9]" for at, value in enumerate(fraction) if value != "9"]
