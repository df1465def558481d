"""SentencePiece's `.model`, a protobuf."""

from functools import cache
from typing import Any

import numpy as np

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import Lexicon
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.models.model import Model
from bpe_explorer.core.pipeline.added_tokens import AddedToken
from bpe_explorer.core.pipeline.decoders import BYTE_NAMES, Decoder
from bpe_explorer.core.pipeline.pipeline import Pipeline
from bpe_explorer.core.tokenizer import Details, Template, Tokenizer
from bpe_explorer.core.tokens.vocabulary import TokenKind
from bpe_explorer.formats.hugging_face.components import not_implemented
from bpe_explorer.formats.long_json import Json, field
from bpe_explorer.formats.scored_pieces import SPACE, ScoredPieces, Spacing
from bpe_explorer.formats.source import MAIN, TokenizerSource
from bpe_explorer.formats.token_names import Conventions, quoted, vocabulary_of

_UNIGRAM, _BPE = 1, 2
_OTHER_MODELS = {3: "word", 4: "char"}
# The fields that matter here: each one's name, number, type and default.
_MESSAGES: dict[str, list[tuple[str, int, str, str]]] = {
    "Piece": [("name", 1, "bytes", ""), ("score", 2, "float", ""), ("kind", 3, "int32", "1")],
    "Trainer": [
        ("model", 3, "int32", "1"),
        ("as_suffix", 24, "bool", ""),
        ("unknown_text", 44, "string", " ⁇ "),
        ("first", 46, "string", "<s>"),
        ("last", 47, "string", "</s>"),
    ],
    "Normaliser": [
        ("character_map", 2, "bytes", ""),
        ("adds_space", 3, "bool", "true"),
        ("collapses", 4, "bool", "true"),
        ("escapes", 5, "bool", "true"),
    ],
    "Model": [
        ("pieces", 1, "Piece", ""),
        ("trainer", 2, "Trainer", ""),
        ("normaliser", 3, "Normaliser", ""),
        ("denormaliser", 5, "Normaliser", ""),
    ],
}


def read_sentencepiece(source: TokenizerSource) -> Job[Tokenizer]:
    proto = _parsed(source.parts[MAIN])
    yield None
    if proto.trainer.model not in (_UNIGRAM, _BPE):
        raise not_implemented(f"the model type {_OTHER_MODELS.get(proto.trainer.model, proto.trainer.model)}")
    if proto.denormaliser.character_map:
        raise not_implemented("a denormaliser")
    pieces = ScoredPieces(
        Packed.of([piece.name for piece in proto.pieces]),
        checked_kinds([piece.kind for piece in proto.pieces]),
        np.array([piece.score for piece in proto.pieces], np.float32),
    )
    if pieces.unknown is None:
        raise UserError("it has no unknown piece")
    options = proto.normaliser
    spacing = Spacing(
        options.character_map, options.adds_space, options.collapses, options.escapes, proto.trainer.as_suffix
    )
    model, notes = yield from _model(pieces, proto.trainer.model)
    # Unigram weighs a user-defined piece like any other, only far above them.
    taken = (TokenKind.SPECIAL, TokenKind.UNKNOWN, *[TokenKind.ADDED] * (proto.trainer.model == _BPE))
    added = [
        AddedToken(
            token, pieces.names[token].decode(), kind != TokenKind.ADDED, normalized=kind == TokenKind.ADDED
        )
        for token, kind in enumerate(pieces.kinds.tolist())
        if kind in taken
    ]
    return Tokenizer(
        Pipeline(tuple(added), spacing.stages(pieces), normalises_added=False),
        model,
        vocabulary_of(pieces.names, pieces.kinds, Conventions(space=SPACE), added),
        _template(pieces, proto.trainer, source.config),
        (_decoder(pieces, spacing, _bytes(proto.trainer.unknown_text)),),
        details=Details("", notes, spacing.sections()),
    )


def checked_kinds(numbers: Any) -> Any:
    kinds = np.asarray(numbers, np.int64)
    if len(wrong := kinds[(kinds < 1) | (kinds > max(TokenKind))]):
        raise UserError(f"one of its tokens has the type {wrong[0]}, which is not known")
    return kinds.astype(np.uint8)


def _model(pieces: ScoredPieces, kind: int) -> Job[tuple[Model, tuple[str, ...]]]:
    if kind == _UNIGRAM:
        return pieces.unigram(single_precision=True), ()
    model = yield from pieces.bpe(np.isin(pieces.kinds, (TokenKind.ORDINARY, TokenKind.UNUSED)))
    if len(unused := model.merges.results[pieces.kinds[model.merges.results] == TokenKind.UNUSED]):
        raise not_implemented(
            f"unused pieces that merges make and then undo, such as {quoted(pieces.names[unused[0]])}"
        )
    return model, pieces.notes_on(model)


def _template(pieces: ScoredPieces, trainer: Any, config: Json) -> Template:
    """The file has none. Without a config: a first token, as Llama has, or else a last one, as T5 has."""
    specials = Lexicon(pieces.names.only(pieces.kinds == TokenKind.SPECIAL))
    first, last = (
        () if (token := specials.id_of(_bytes(name))) is None else (token,)
        for name in (trainer.first, trainer.last)
    )
    return Template(
        first * field(config, "add_bos_token", bool, True),
        last * field(config, "add_eos_token", bool, not first),
    )


def _decoder(pieces: ScoredPieces, spacing: Spacing, unknown_text: bytes) -> Decoder:
    fixed = {TokenKind.SPECIAL: b"", TokenKind.UNKNOWN: unknown_text}
    texts = {
        (name := pieces.names[token]): fixed.get(TokenKind(pieces.kinds[token]), BYTE_NAMES.get(name, name))
        for token in np.flatnonzero(np.isin(pieces.kinds, (*fixed, TokenKind.BYTE))).tolist()
    }
    marker = SPACE.encode()

    def decode(tokens: list[bytes]) -> list[bytes]:
        parts, at_start = [], spacing.adds_space or spacing.collapses
        for token in tokens:
            if token in texts:
                parts.append(texts[token])
            else:
                parts.append((token.removeprefix(marker) if at_start else token).replace(marker, b" "))
            at_start &= not parts[-1] and (spacing.collapses or token in texts)
        return parts

    return decode


def _bytes(text: str | bytes) -> bytes:
    """protobuf gives bytes for a string that is not UTF-8."""
    return text if isinstance(text, bytes) else text.encode()


def _parsed(data: bytes) -> Any:
    from google.protobuf.message import DecodeError

    try:
        proto = _model_class().FromString(data)
    except DecodeError:
        raise UserError("it is cut short or damaged: a field's length does not fit the file") from None
    if not proto.HasField("trainer") or not proto.HasField("normaliser"):
        raise UserError("it is cut short: its settings, which follow the pieces, are missing")
    return proto


@cache
def _model_class() -> Any:
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    schema, described = descriptor_pb2.FileDescriptorProto(name="model"), descriptor_pb2.FieldDescriptorProto
    for message_name, fields in _MESSAGES.items():
        message = schema.message_type.add(name=message_name)
        for name, number, kind, default in fields:
            label = described.LABEL_REPEATED if name == "pieces" else described.LABEL_OPTIONAL
            entry = message.field.add(name=name, number=number, label=label, default_value=default or None)
            if kind in _MESSAGES:
                entry.type, entry.type_name = described.TYPE_MESSAGE, f".{kind}"
            else:
                entry.type = described.Type.Value(f"TYPE_{kind.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(schema)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Model"))
