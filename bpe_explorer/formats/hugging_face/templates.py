"""A tokenizer.json's post-processors, of which only the tokens put around a single text matter here."""

from collections.abc import Callable
from typing import Any

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.tokenizer import Template
from bpe_explorer.core.tokens.vocabulary import TokenKind, Vocabulary
from bpe_explorer.formats.hugging_face.components import built, flattened, not_implemented
from bpe_explorer.formats.long_json import Json, field, typed


def template_of(component: Any) -> Template:
    whole = Template()
    for each in built(flattened(component, "processors"), _MAKERS, "post-processor"):
        whole = Template(each.before + whole.before, whole.after + each.after)
    return whole


def check_template(template: Template, vocabulary: Vocabulary) -> None:
    for token in template.before + template.after:
        if (
            type(token) is not int
            or not 0 <= token < len(vocabulary)
            or vocabulary.kinds[token] == TokenKind.GAP
        ):
            raise UserError(f"its template has the id {str(token)[:40]}, which no token has")


def post_processor_for(template: Template, name_of: Callable[[int], str]) -> Json | None:
    if not template:
        return None

    def around(sequence: str, type_id: int) -> list[Json]:
        before, after = (
            [{"SpecialToken": {"id": name_of(token), "type_id": type_id}} for token in side]
            for side in (template.before, template.after)
        )
        return [*before, {"Sequence": {"id": sequence, "type_id": type_id}}, *after]

    names = {name_of(token): token for token in template.before + template.after}
    return {
        "type": "TemplateProcessing",
        "single": around("A", 0),
        "pair": around("A", 0) + around("B", 1),
        "special_tokens": {
            name: {"id": name, "ids": [token], "tokens": [name]} for name, token in names.items()
        },
    }


def _from_template(options: Json) -> list[Template]:
    sides: list[list[int]] = [[]]
    for item in field(options, "single", list):
        if "Sequence" in typed(item, dict, "a template's item"):
            sides.append([])
        else:
            name = field(field(item, "SpecialToken", dict), "id", str)
            sides[-1] += field(field(field(options, "special_tokens", dict), name, dict), "ids", list)
    if len(sides) != 2:
        raise not_implemented("a template that does not hold the text exactly once")
    return [Template(*map(tuple, sides))]


def _from_cls_and_sep(options: Json) -> list[Template]:
    return [Template(*(tuple(field(options, key, list)[1:2]) for key in ("cls", "sep")))]


_MAKERS: dict[str, Callable[[Json], list[Template]]] = {
    "BertProcessing": _from_cls_and_sep,
    "ByteLevel": lambda _: [],
    "RobertaProcessing": _from_cls_and_sep,
    "TemplateProcessing": _from_template,
}
