def predict(item, note: str = "4c"):
    return [note for symbol in item.agnostic.split() if symbol.startswith("note")]
