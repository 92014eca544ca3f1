"""The conditions that every scorecard starts from, with the points that they have before any evidence.

They say how quantities are usually written, so that a few labels go far. Training changes or drops each.
"""

from functools import lru_cache

from clinrex.rules.parser import parse, parse_conditions
from clinrex.rules.pattern import Term
from clinrex.rules.rule import Rule
from clinrex.rules.terms import keyword_term

_TERMS = {
    "times ten": "(x | '×' | '*') {number} ('^' {number} | ³ | ⁶ | ⁹)?",
    "numeral": "{number} ({space} 000)? {times ten}? | {number word} | {roman numeral}",
    "one unit": "({unit} | {time unit}) ({no space} '^'? (2 | 3))?",
    "per": "'/' | per | por | al",
    "full unit": "('-'? {one unit} {unit}? | ({word} | {number})? '/' {one unit}) ({per} {number}? {one unit}){0,2}",
    "opening bracket": "'(' | '['",
    "closing bracket": "')' | ']'",
    "joiner": "{no space} ('/' | ':' | '-' | '^') {no space}",
}

_RULES = """
+4  is {comparator}? {numeral} {full unit}? {or more or less}?
+4  is {between}? {comparator}? {numeral} {full unit}? {to} {comparator}? {numeral} {full unit}?
+4  is {between} {comparator}? {numeral} {full unit}? {and or} {comparator}? {numeral} {full unit}?
+2  is {numeral} {and or} {numeral} {full unit}?
+4  is {comparator}? {number} ({joiner} {number}){1,2} {full unit}?
+4  is {number} '('? ('±' | '+' '/'? '-') ')'? {number} {full unit}?
+2  ends with {numeral} {full unit}
 0  contains {numeral} {up to 2 words} {unit}
 0  contains {numeral} {up to 1 word} {time unit}
 0  contains {unit} '/'
 0  contains {numeral} {full unit}? {and or} {up to 6 words} {numeral}
-4  contains {comparator} {up to 8 words} {and or} {comparator}
-8  contains ('(' | '[') & is {up to 20 words, no closing bracket}
-8  starts with {up to 20 words, no opening bracket} {closing bracket}
-4  ends with {unit} {space} {word}
-4  ends with {numeral} {space} {word}
+4  ends with {unit} | {time unit} | {frequency}
-4  followed by {same line} {times ten}
-6  preceded by {number} (x | '×' | '*')
-6  preceded by {number} {same line} & starts with 000
 0  preceded by {numeral} {full unit} {up to 5 words, no number, no stop}
 0  preceded by {unit} '/' {unit} {up to 15 words, no line break}
 0  followed by {up to 15 words, no line break} {unit} '/' {unit}
 0  preceded by {word} (':' | '=')
 0  preceded by ('(' | '[') & followed by ')' | ']'
 0  followed by {line break} | {stop} | ',' | ')' | ']'
 0  starts with {comparator}
 0  starts with {between}
 0  ends with {or more or less}
-3  starts with {number word}
-3  starts with {small word}
-8  ends with {small word} | {and or} | {to}
-6  contains {anything} {line break} {anything}
-6  contains {stop} {space} {anything}
-4  contains ',' | '(' | '['
-4  contains {full unit} {space} {anything} {up to 3 words} {number}
-6  preceded by {comparator}
-2  preceded by {between}
-6  preceded by {numeral} {full unit}? {same line} {to} {same line}
-6  preceded by {between} {comparator}? {numeral} {full unit}? {and or} {comparator}?
-6  preceded by {word} {no space}
-6  preceded by {number} {joiner}
-6  preceded by ({unit} | {time unit}) '/'
-6  preceded by '±' | '+' '/'? '-' ')'?
-6  preceded by {line break} & followed by {no space} ('.' | ')') {space}
-3  followed by {same line} {full unit}
-6  followed by {same line} {to} {same line} {comparator}? {numeral}
-6  followed by {joiner} {number}
-4  followed by {no space} '/' {no space}
-4  followed by {no space} '-' {no space} {word}
-4  followed by {no space} {word}
-6  followed by {no space} {number}
-6  followed by '('? ('±' | '+' '/'? '-')
-2  followed by {or more or less}
 0  followed by {same line} {and or} {numeral}
 0  preceded by {numeral} {full unit}? {and or}
 0  preceded by {numeral} {full unit}? ('(' | '[')
-8  preceded by {empty box} {same line} {up to 3 words, no number, no line break, no ticked box}
+2  preceded by {ticked box} {same line} {up to 3 words, no number, no line break, no empty box}
 0  followed by {up to 3 words, no number, no line break} {empty box}
 0  followed by {up to 3 words, no number, no line break} {ticked box}
-1  preceded by {negation} {up to 7 words, no number, no stop, no contrast, no line break}
-1  preceded by {intention} {up to 7 words, no number, no stop, no contrast, no line break}
-1  preceded by {reference} {up to 3 words, no number, no stop}
 0  followed by {up to 3 words, no number, no stop, no line break} {negation}
 0  followed by {up to 3 words, no number, no stop, no line break} {intention}
"""

_KEYWORD_RULES = """
+3  preceded by {keyword} {up to 1 word, no number}
+4  preceded by {keyword} {up to 4 words, no number, no line break}
+4  preceded by {keyword} {up to 12 words, no number, no stop, no line break}
+3  preceded by {keyword} {up to 20 words, no stop, no line break}
+2  preceded by {keyword} {up to 8 words, no number} {up to 12 words, no stop, no line break} {numeral} {full unit}? {and or}
+4  followed by {same line} {keyword}
+3  followed by {up to 3 words, no number, no stop, no line break} {keyword}
+1  followed by {up to 12 words, no stop, no line break} {keyword}
+4  contains {numeral} {up to 1 word} {keyword}
 0  ends with {keyword}
-4  starts with {keyword}
 0  preceded by {keyword} {up to 4 words, no number} '/' {up to 4 words, no number}
 0  preceded by '/' {keyword} {up to 4 words, no number} {number} '/'
"""


@lru_cache(maxsize=8)
def stock_rules(keywords: tuple[str, ...]) -> tuple[Rule, ...]:
    terms = {"keyword": keyword_term(keywords)}
    for name, source in _TERMS.items():
        terms[name] = Term(name, parse(source, terms))
    lines = (_RULES + _KEYWORD_RULES * bool(keywords)).splitlines()
    return tuple(Rule(parse_conditions(line[4:], terms), "", int(line[:4])) for line in lines if line)
