"""The annealer that every heuristic method uses, with its moves, construction heuristics, archive and budget."""
