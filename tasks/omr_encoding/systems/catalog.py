"""The built-in translators. The quick ones are run when none is named."""

from harness.task import BuiltinSystem


def _smt(name: str, module: str, description: str) -> BuiltinSystem:
    path = f"{__package__}.smt.{module}"
    return BuiltinSystem(name, path, description, quick=True, single_threaded=True)


def _neural(name: str, module: str, description: str) -> BuiltinSystem:
    return BuiltinSystem(name, f"{__package__}.{module}", description, "neural", ("torch",))


SYSTEMS = (
    BuiltinSystem("rules", f"{__package__}.rules", "A deterministic translator"),
    _smt("smt", "plain", "Phrase-based statistical translation"),
    _smt("smt-contextual", "contextual", "The same, with the clef and key written into each note"),
    _neural("seq2seq", "neural.seq2seq", "An LSTM with Luong attention"),
    _neural("transformer", "neural.transformer", "A small Transformer"),
    _neural("tagger", "tagger.system", "Factored labels for each input symbol, trained with noise"),
)
