"""Columns whose names suggest personal data. A name proves nothing, so these are only listed."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from lineage_core.graph import Node, column_node
from lineage_core.model.regexes import lazy_regex
from lineage_core.services.questions.sensitive.spreading import TagSpread
from lineage_core.store import Store

# Words are joined by `_`, or by nothing, since a store's keys have lost the capitals of `BirthDate`.
_PERSON = "(?:customer|client|patient|employee|user|member|contact|person|billing|shipping|home|work|primary)?"
_NAMES = {
    "an email address": r"e_?mail(?:_?addr(?:ess)?)?",
    "a phone number": r"(?:tele|cell_?|mobile_?)?phone(?:_?(?:number|num|no))?|mobile_?(?:number|num|no)|msisdn",
    "a birth date": r"birth_?(?:date|day|dt)|date_?of_?birth|dob|born_?(?:on|at)",
    "a card number": r"(?:credit_?|debit_?)?card_?(?:number|num|no)|credit_?card|cc_?(?:number|num)|cvv|cvc",
    "a bank account": r"iban|bank_?account(?:_?(?:number|num|no))?|routing_?number|sort_?code",
    "a government id": r"ssn|social_?security_?(?:number|no)?|passport(?:_?(?:number|num|no|id))?|tax_?id"
    r"|national_?id(?:_?number)?|drivers?_?licen[cs]e(?:_?(?:number|no))?|nhs_?number",
    "a person's name": r"(?:first|last|given|family|middle|maiden|full)_?name|surname|forename",
    "a postal address": r"street_?address|address_?line_?\d?|(?:home|billing|shipping|mailing)_?address"
    r"|post(?:al)?_?code|zip_?code",
    "an IP address": r"ip_?addr(?:ess)?|(?:client|remote|user)_ip",
    "a password": r"password(?:_?hash)?|passwd",
    "pay": r"salary",
    "a medical record number": r"mrn|medical_?record_?(?:number|no)",
}
_PATTERNS = {what: lazy_regex(rf"(?:\A|_){_PERSON}(?:{words})_?\d?\Z") for what, words in _NAMES.items()}
_ABOUT_A_VALUE = lazy_regex(r"(?:\A|_)(?:is|has|num|count|n|total|avg|allow|hashed|masked)_")


@dataclass(frozen=True)
class TagSuggestion:
    """A column that may need a tag."""

    node: Node
    looks_like: str


def looks_like(column: str) -> str:
    """What a column's name suggests that it holds, or nothing.

    >>> [looks_like(name) for name in ("Contact E-mail", "birthdate", "has_email", "email_count", "adobe")]
    ['an email address', 'a birth date', '', '', '']
    """
    name = re.sub(r"[\W_]+", "_", column.lower()).strip("_")
    if _ABOUT_A_VALUE.search(name):
        return ""
    return next((what for what, pattern in _PATTERNS.items() if pattern.search(name)), "")


def suggestions(store: Store, spreads: Sequence[TagSpread]) -> list[TagSuggestion]:
    """Those that no tag is on, reaches or is cleared at. Sources come first, since a tag there covers the rest."""
    known: set[Hashable] = set()
    for spread in spreads:
        known.update(column.node.subject for column in spread.tagged)
        known.update(place.node.subject for place in spread.places)
        known.update(node.subject for node, _ in spread.cleared)
    columns = store.columns.with_keys(filter(looks_like, store.columns.distinct_keys()))
    nodes = (column_node(store, column.asset, column.name) for column in columns if not column.asset.temporary)
    return [TagSuggestion(node, looks_like(node.column_key)) for node in nodes if node.subject not in known]
