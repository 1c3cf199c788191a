"""Numbers as written: 0.5, 10{,}000, 3{,}14 and 1e-3."""

import re
from typing import TYPE_CHECKING

from derive import limits
from derive.notation import names
from derive.notation.cursor import ENDS
from derive.terms.tree import (
    Term,
    mul,
    num,
    power,
)

if TYPE_CHECKING:
    from derive.notation.parser import Parser


def number(p: Parser) -> Term:
    digits = _digits(p)
    if len(digits) > limits.NUMBER_DIGITS:
        raise p.unread(f"the number is longer than the limit of {limits.NUMBER_DIGITS:,} digits")
    if digits.count(".") > 1:
        raise p.unread("the number has two decimal marks")
    if "." in digits and p.peek() == r"\dots" and p.peek(1) in ENDS:
        p.next()
    mantissa = num("0" + digits if digits[0] == "." else digits)
    if exponent := re.match(r"e(-?\d+)", p.ahead(5)):
        p.at += exponent.end()
        return mul(mantissa, power(num(10), num(exponent[1])))
    if digits in ("0", "1") and p.accept("_"):
        return names.filled(p, digits, p.argument())
    return mantissa


def _digits(p: Parser) -> str:
    digits = ""
    while True:
        ahead = p.ahead(7)
        if p.peek().isdigit() or (re.match(r"\.\d", ahead) and "." not in digits):
            if digits and p.tokens[p.at].spaced and not re.match(r"\d{3}", ahead):
                return digits
            digits += p.next().text
        elif comma := re.match(r"\{,\}(?=\d)|,(?=\d{3})", ahead):
            groups_thousands = re.match(r"\d{3}(?!\d)", ahead[comma.end() :]) and digits != "0"
            digits += "" if groups_thousands else "."
            p.at += comma.end()
        else:
            return digits
