"""The built-in translators. The quick ones are run when none is named."""

from harness.task import BuiltinSystem


def _neural(name: str, module: str, description: str) -> BuiltinSystem:
    return BuiltinSystem(name, f"{__package__}.{module}", description, "neural", ("torch",))


SYSTEMS = (
    BuiltinSystem("rules", f"{__package__}.rules", "A deterministic translator"),
    BuiltinSystem("smt", f"{__package__}.smt.plain", "Phrase-based statistical translation"),
    BuiltinSystem(
        "smt-contextual",
        f"{__package__}.smt.contextual",
        "The same, with the clef and key written into each note",
    ),
    _neural("seq2seq", "neural.seq2seq", "An LSTM with Luong attention"),
    _neural("transformer", "neural.transformer", "A small Transformer"),
    _neural("tagger", "tagger.system", "Factored labels for each input symbol, trained with noise"),
)
