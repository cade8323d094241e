"""pylance's full-text queries, none of which is supported."""

from enum import StrEnum

from wimble._unsupported import NO_TEXT_SEARCH, Unsupported

BooleanQuery = Unsupported("BooleanQuery", advice=NO_TEXT_SEARCH)
BoostQuery = Unsupported("BoostQuery", advice=NO_TEXT_SEARCH)
CombinedFieldsQuery = Unsupported("CombinedFieldsQuery", advice=NO_TEXT_SEARCH)
FullTextQuery = Unsupported("FullTextQuery", advice=NO_TEXT_SEARCH)
MatchQuery = Unsupported("MatchQuery", advice=NO_TEXT_SEARCH)
MinHashQuery = Unsupported("MinHashQuery", advice=NO_TEXT_SEARCH)
MultiMatchQuery = Unsupported("MultiMatchQuery", advice=NO_TEXT_SEARCH)
PhraseQuery = Unsupported("PhraseQuery", advice=NO_TEXT_SEARCH)


class FullTextOperator(StrEnum):
    AND = "AND"
    OR = "OR"


class Occur(StrEnum):
    SHOULD = "SHOULD"
    MUST = "MUST"
    MUST_NOT = "MUST_NOT"
